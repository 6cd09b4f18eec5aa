<HyperText name="question_{{n}}" value="$turns[{{n}}].text" inline="true" selectionEnabled="false"/>
