"""Reviewers say whether the reference answer is right. A correction that they type never becomes
the answer by itself: the item is disputed, and an adjudicator may make a new revision with it."""

from firsthand.verify.verdicts import VerdictRules


class OpenVerdict(VerdictRules):
    blind = False
    has_baseline = True


VERDICT = OpenVerdict()
