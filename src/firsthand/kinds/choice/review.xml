<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <View className="fh-column">
      <Video name="video" value="$video" frameRate="$fps" height="340" timelineHeight="24"/>
      <View className="fh-dialogue">
        <HyperText name="dialogue" value="$dialogue" inline="true" selectionEnabled="false"/>
      </View>
    </View>
    <View className="fh-column">
      <View className="fh-hint">
        <Text name="hint" value="Watch the clip and read the dialogue. Where they disagree, trust the video."/>
      </View>
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <Choices name="answer" toName="video" value="$options" choice="single-radio" required="true" requiredMessage="Pick an answer."/>
      <View visibleWhen="choice-selected" whenTagName="answer" whenChoiceValue="none">
        <TextArea name="typed" toName="video" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Type the right answer" required="true" requiredMessage="Type the right answer, or say why there is none."/>
      </View>
      <View className="fh-second" visibleWhen="choice-selected" whenTagName="answer">
        <Header value="Does the item fit this description?" size="5"/>
        <Text name="scenario" value="$scenario"/>
        <Part file="fits.xml"/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
