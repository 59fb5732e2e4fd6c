"""Hangul, MeCab and morpheme spelling. Imports neither spaCy nor Torch."""
