"""Errors that are the user's to fix."""


class InputError(ValueError):
    """Bad data, a bad option or an unreadable model. The message names where and why."""
