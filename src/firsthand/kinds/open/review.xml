<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-hint">
        <Text name="hint" value="Watch and listen, with headphones."/>
      </View>
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <View className="fh-reference">
        <HyperText name="reference" value="$reference" inline="true" selectionEnabled="false"/>
      </View>
      <Choices name="answer" toName="video" choice="single-radio" required="true" requiredMessage="Say whether the answer is right.">
        <Choice value="This answer is right" alias="right" hotkey="1"/>
        <Choice value="It is wrong, or incomplete" alias="wrong" hotkey="2"/>
      </Choices>
      <View visibleWhen="choice-selected" whenTagName="answer" whenChoiceValue="wrong">
        <TextArea name="typed" toName="video" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Type the right answer" required="true" requiredMessage="Type the right answer, or say why there is none."/>
      </View>
      <View className="fh-second">
        <Header value="Does the question fit this description?" size="5"/>
        <Text name="description" value="$description"/>
        <Part file="fits.xml"/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
