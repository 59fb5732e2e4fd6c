"""The tokenizer, the components and their scorers."""
