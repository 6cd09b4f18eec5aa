<View className="fh-player">
  <HyperText name="player_{{n}}" value="$turns[{{n}}].player" inline="true" selectionEnabled="false"/>
</View>
