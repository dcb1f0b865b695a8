class Refused(ValueError):
    """A change that cannot be made. The message is for the user, and nothing was changed."""
