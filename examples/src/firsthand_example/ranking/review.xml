<View>
  <Style>
    <Part file="style.css"/>
    .htx-ranker-column h1 { font-size: 14px; font-weight: 400; }
    .htx-ranker-item p:last-child { display: none; } /* a card would show its id */
  </Style>
  <View className="fh-columns">
    <Part file="sound.xml"/>
    <View className="fh-column">
      <View className="fh-question"><Text name="question" value="$question"/></View>
      <List name="steps" value="$steps" title="Drag the steps into order, with the first at the top"/>
      <Ranker name="order" toName="steps"/>
      <View className="fh-second">
        <Header value="Does the clip show every step, in one clear order?" size="5"/>
        <Part file="fits.xml"/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
