"""Snowball's English stemmer. In a release, the library's own file takes this one's place."""

from snowballstemmer.english_stemmer import EnglishStemmer

__all__ = ["EnglishStemmer"]
