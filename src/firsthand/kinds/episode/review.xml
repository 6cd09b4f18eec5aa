<View>
  <Style><Part file="style.css"/></Style>
  <!-- Every control must name an object. As in the other forms, that one is called video.
       A turn's controls name its question, or the CSV and JSON-MIN exports would leave them out. -->
  <View className="fh-question"><Text name="video" value="$question"/></View>
  <View className="fh-hint">
    <Text name="hint" value="Go through the turns in order. Judge each answer by its own clip and the earlier ones alone."/>
  </View>
  <Repeater on="$turns" indexFlag="{{n}}">
    <View className="fh-columns fh-turn">
      <Part file="turn-clip.xml"/>
      <View className="fh-column">
        <Part file="turn-text.xml"/>
        <View className="fh-proposed">
          <Header value="Tick any of these other replies that is right" size="5"/>
          <Choices name="approved_{{n}}" toName="question_{{n}}" value="$turns[{{n}}].proposed" choice="multiple"/>
        </View>
        <Choices name="answer_{{n}}" toName="question_{{n}}" choice="single-radio" showInline="true" required="true" requiredMessage="A turn is not judged yet. It has an orange edge.">
          <Choice value="Answer and key points are right" alias="right"/>
          <Choice value="Something is wrong" alias="wrong"/>
        </Choices>
        <View visibleWhen="choice-selected" whenTagName="answer_{{n}}" whenChoiceValue="wrong">
          <TextArea name="typed_{{n}}" toName="question_{{n}}" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Type the right answer, or what is wrong" required="true" requiredMessage="For each turn that is wrong, type the right answer or what is wrong."/>
        </View>
      </View>
    </View>
  </Repeater>
  <View className="fh-second">
    <Header value="Does the episode fit this description?" size="5"/>
    <Text name="description" value="$description"/>
    <Part file="fits.xml"/>
    <Part file="comment.xml"/>
  </View>
</View>
