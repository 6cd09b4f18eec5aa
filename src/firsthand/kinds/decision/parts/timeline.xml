<View className="fh-column fh-timeline">
  <Video name="video" value="$video" frameRate="$fps" height="340" timelineHeight="56"/>
  <TimelineLabels name="when" toName="video">
    <Label value="Speak up" background="#e8590c" selected="true" hotkey="m"/>
  </TimelineLabels>
</View>
