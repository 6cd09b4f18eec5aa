<View className="fh-reference">
  <HyperText name="plan" value="$plan" inline="true" selectionEnabled="false"/>
</View>
