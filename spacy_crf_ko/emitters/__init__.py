"""Emitters: Thinc models from a batch of N units to (N, K) scores."""
