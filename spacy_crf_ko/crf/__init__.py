"""Conditional random fields on tensors."""
