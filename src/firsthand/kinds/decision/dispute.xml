<View>
  <Style><Part file="style.css"/></Style>
  <View className="fh-columns">
    <Part file="timeline.xml"/>
    <View className="fh-column">
      <View className="fh-hint"><Text name="scenario" value="$scenario"/></View>
      <View className="fh-dialogue">
        <HyperText name="dialogue" value="$dialogue" inline="true" selectionEnabled="false"/>
      </View>
      <Part file="plan.xml"/>
      <Part file="votes.xml"/>
      <View className="fh-second">
        <Part file="ruling.xml"/>
        <View className="fh-how" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="speak">
          <Part file="how-to-mark.xml"/>
        </View>
        <View className="fh-marked" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="speak">
          <Choices name="decided" toName="video" choice="multiple" required="true" requiredMessage="Mark the moment under the video. Then tick that the mark is right.">
            <Choice value="My mark is where I want it" alias="yes" hotkey="d"/>
          </Choices>
        </View>
        <View className="fh-rewrite" visibleWhen="choice-selected" whenTagName="ruling" whenChoiceValue="rewrite">
          <Text name="how" value="Edit the issue, the evidence, the steps (one a line) and the dialogue."/>
          <TextArea name="new_issue" toName="video" value="$issue" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Issue"/>
          <TextArea name="new_evidence" toName="video" value="$evidence" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Evidence"/>
          <TextArea name="new_steps" toName="video" value="$step_lines" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Steps"/>
          <TextArea name="new_dialogue" toName="video" value="$dialogue_lines" rows="4" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="[1.5 s] User: what is said"/>
        </View>
        <Part file="comment.xml"/>
      </View>
    </View>
  </View>
</View>
