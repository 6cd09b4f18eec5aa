<Choices name="fits" toName="video" choice="single-radio" showInline="true" required="true" requiredMessage="Say whether the item fits.">
  <Choice value="Yes" alias="yes" hotkey="y"/>
  <Choice value="No" alias="no" hotkey="n"/>
</Choices>
