"""Evaluation and inspection of a trained pipeline, as text, JSON and pages."""
