class TreeError(ValueError):
    """A tree cannot be built, read or listed. The message names the cause."""
