<TextArea name="comment" toName="video" rows="1" maxSubmissions="1" editable="true" showSubmitButton="false" placeholder="Comment (optional)"/>
