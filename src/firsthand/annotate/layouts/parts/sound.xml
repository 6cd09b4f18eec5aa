<View className="fh-column">
  <Video name="video" value="$video" frameRate="$fps" sync="clip" height="290" timelineHeight="1"/>
  <Repeater on="$sounds" indexFlag="{{n}}">
    <Audio name="sound_{{n}}" value="$sounds[{{n}}].url" sync="clip" height="90" splitchannels="true"/>
  </Repeater>
</View>
<View className="fh-dialogue fh-beside">
  <HyperText name="dialogue" value="$dialogue" inline="true" selectionEnabled="false"/>
</View>
