<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="timeline.xml"/>
    <View className="fh-column">
      <View className="fh-dialogue">
        <HyperText name="dialogue" value="$dialogue" inline="true" selectionEnabled="false"/>
      </View>
      <Header value="1. Should an assistant who sees and hears this speak up?" size="5"/>
      <Choices name="answer" toName="video" choice="single-radio" showInline="true" required="true" requiredMessage="Say whether the assistant should speak up.">
        <Choice value="Speak up" alias="speak" hotkey="1"/>
        <Choice value="Stay quiet" alias="quiet" hotkey="2"/>
      </Choices>
      <View className="fh-how" visibleWhen="choice-selected" whenTagName="answer" whenChoiceValue="speak">
        <Part file="how-to-mark.xml"/>
      </View>
      <View className="fh-marked" visibleWhen="choice-selected" whenTagName="answer">
        <Choices name="decided" toName="video" choice="multiple" required="true" requiredMessage="Mark the moment if the assistant should speak up. Then tick that you have decided.">
          <Choice value="I have decided. Show me what was planned" alias="yes" hotkey="d"/>
        </Choices>
      </View>
      <View className="fh-second fh-marked" visibleWhen="choice-selected" whenTagName="decided">
        <Part file="plan.xml"/>
        <Header value="2. Tick any fault of the video" size="5"/>
        <Choices name="tags" toName="video" value="$faults" choice="multiple"/>
        <Header value="3. Is the plan right, and does the item fit this description?" size="5"/>
        <Text name="scenario" value="$scenario"/>
        <Part file="fits.xml"/>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
