"""Morphemes as a path through a lattice, of whole words (word_*.py) or of syllables. Imports no spaCy."""
