<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns fh-top">
    <View className="fh-column">
      <View className="fh-question"><Text name="video" value="$question"/></View>
      <View className="fh-hint"><Text name="description" value="$description"/></View>
      <Part file="votes.xml"/>
    </View>
    <View className="fh-column">
      <Part file="ruling.xml"/>
      <Part file="comment.xml"/>
    </View>
  </View>
  <Repeater on="$turns" indexFlag="{{n}}">
    <View className="fh-columns fh-turn fh-disputed">
      <Part file="turn-clip.xml"/>
      <View className="fh-column">
        <Part file="turn-text.xml"/>
        <View className="fh-votes">
          <HyperText name="votes_{{n}}" value="$turns[{{n}}].votes" inline="true" selectionEnabled="false"/>
        </View>
        <View className="fh-rewrite" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="rewrite">
          <Header value="Edit the question, the right answers and the key points (one a line)" size="5"/>
          <TextArea name="new_question_{{n}}" toName="question_{{n}}" value="$turns[{{n}}].question" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false"/>
          <TextArea name="new_answers_{{n}}" toName="question_{{n}}" value="$turns[{{n}}].answer_lines" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
          <TextArea name="new_points_{{n}}" toName="question_{{n}}" value="$turns[{{n}}].point_lines" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
        </View>
      </View>
    </View>
  </Repeater>
</View>
