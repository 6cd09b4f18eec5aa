<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-hint"><Text name="description" value="$description"/></View>
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <View className="fh-reference">
        <HyperText name="reference" value="$reference" inline="true" selectionEnabled="false"/>
      </View>
      <Part file="votes.xml"/>
      <View className="fh-second">
        <Part file="ruling.xml"/>
        <View className="fh-rewrite" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="rewrite">
          <Text name="how" value="Edit the question, and the right answers (one a line)."/>
          <TextArea name="new_question" toName="video" value="$question" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false"/>
          <TextArea name="new_answers" toName="video" value="$answer_lines" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
        </View>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
