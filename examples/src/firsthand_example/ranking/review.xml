<View>
  <Style>
    <Part file="style.css"/>
    .htx-ranker-item p:last-child { display: none; } /* a card would show its id */
  </Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <List name="steps" value="$steps" title="Drag the first step to the top, and so on"/>
      <Ranker name="order" toName="steps"/>
      <View className="fh-second">
        <Header value="Does the clip show every step, in one clear order?" size="5"/>
        <Part file="fits.xml"/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
