"""Agreement and label models on a long table of votes: arrays in, numbers out."""

from firsthand.stats.agreement_summary import Agreement, agreement
from firsthand.stats.alpha import Level
from firsthand.stats.clustered_means import clustered_average, clustered_mean
from firsthand.stats.cohen import PairAgreement, pairwise_cohen
from firsthand.stats.consensus import Consensus
from firsthand.stats.f1 import balanced_accuracy, f1, f1_difference
from firsthand.stats.majority import majority
from firsthand.stats.paired import paired_difference
from firsthand.stats.proportion import proportion
from firsthand.stats.weighted_labels import label_model

__all__ = [
    "Agreement",
    "Consensus",
    "Level",
    "PairAgreement",
    "agreement",
    "balanced_accuracy",
    "clustered_average",
    "clustered_mean",
    "f1",
    "f1_difference",
    "label_model",
    "majority",
    "paired_difference",
    "pairwise_cohen",
    "proportion",
]
