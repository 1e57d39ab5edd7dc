"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, model or setting cannot be used. The commands show it without a traceback.

    The message names the file, the place and the cause. It never quotes a note.
    """
