"""Queries, each with a text that a search must find or must not."""

FOUND = [
    ("it's", "It\u2019s boiling"),
    ("don\u2019t", "don't"),
    ('"stop"', "He said \u201cStop\u201d"),
    ("3-4", "3\u20134 eggs"),
    ("creme", "CRÈME fraîche"),
    ("café", "cafe\u0301"),
    ("strasse", "Straße"),
    ("lodz", "Łódź"),
    ("istanbul", "İstanbul"),
    ("οδος", "ΟΔΌΣΤΡΩΜΑ"),
    ("كتب", "كَتَبَ"),
    ("احمد", "أحـمد"),
    ("שלום", "שָׁלוֹם"),
    ("水壶", "我拿起了水壶"),
    ("ガス", "ｶﾞｽを止める"),
    ("किताब", "मेरी किताब"),
]
NOT_FOUND = [
    ("かき", "かぎ"),
    ("か", "が"),
    ("ビル", "ビール"),
    ("कम", "काम"),
    ("하", "한"),
]
