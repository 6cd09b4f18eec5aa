<Text name="how_to_mark" value="Pause at the earliest moment when help is useful. Then click the blue column under the video to mark it. To change it, press M and mark again: the last mark counts."/>
