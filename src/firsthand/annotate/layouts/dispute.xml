<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <Part file="votes.xml"/>
      <View className="fh-second">
        <Choices name="ruling" toName="video" value="$options" choice="single-radio" required="true" requiredMessage="Pick an answer, or reject the item."/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
