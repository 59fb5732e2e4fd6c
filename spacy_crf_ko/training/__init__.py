"""From records to Examples, and from Examples to a finished model."""
