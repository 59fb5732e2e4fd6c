"""Morphemes as a path through a lattice of syllable labels and user words. Imports no spaCy."""
