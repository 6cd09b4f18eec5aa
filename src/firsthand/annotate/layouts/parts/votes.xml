<View className="fh-votes">
  <HyperText name="votes" value="$votes" inline="true" selectionEnabled="false"/>
</View>
