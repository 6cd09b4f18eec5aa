"""Ranking items: the options are steps, and the answer is the order in which they happen."""
