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
      <View className="fh-hint"><Text name="scenario" value="$scenario"/></View>
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <View className="fh-votes">
        <HyperText name="votes" value="$votes" inline="true" selectionEnabled="false"/>
      </View>
      <View className="fh-second">
        <Choices name="ruling" toName="video" value="$options" choice="single-radio" required="true" requiredMessage="Pick an option, rewrite the item or reject it."/>
        <View className="fh-rewrite" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="rewrite">
          <Text name="how" value="Edit the question, the options (one a line, with * before the right one) and the dialogue."/>
          <TextArea name="new_question" toName="video" value="$question" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false"/>
          <TextArea name="new_options" toName="video" value="$option_lines" rows="4" maxSubmissions="1" editable="true" showSubmitButton="false"/>
          <TextArea name="new_dialogue" toName="video" value="$dialogue_lines" rows="5" maxSubmissions="1" editable="true" showSubmitButton="false"/>
        </View>
        <TextArea name="comment" toName="video" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Why (optional)"/>
      </View>
    </View>
  </View>
</View>
