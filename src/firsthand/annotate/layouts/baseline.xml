<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-hint">
        <Text name="hint" value="Watch and listen, with headphones, and answer in your own words. If you are not sure, give your best guess."/>
      </View>
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <TextArea name="typed" toName="video" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Your answer, in a sentence" required="true" requiredMessage="Type your answer."/>
    </View>
  </View>
</View>
