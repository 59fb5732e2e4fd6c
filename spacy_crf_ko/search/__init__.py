"""Morphemes and search terms for plain strings."""
