"""The error that users see."""


class FirsthandError(Exception):
    """Bad input or set-up. The message names the place, the cause and the remedy."""

    exit_status = 2
