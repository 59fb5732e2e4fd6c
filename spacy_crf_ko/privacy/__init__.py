"""Rules that find personal information, their component, and `redact`."""
