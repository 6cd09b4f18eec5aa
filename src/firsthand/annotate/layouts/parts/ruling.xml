<Choices name="ruling" toName="video" value="$options" choice="single-radio" required="true" requiredMessage="Keep the item, rewrite it or reject it."/>
