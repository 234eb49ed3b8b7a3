"""Errors whose message is written for the user."""


class InputError(ValueError):
    """A value, file or setting that cannot be used."""


class SnapshotError(ValueError):
    """A snapshot that is truncated, corrupt or not ours."""


class NewerFormatError(Exception):
    """Data written by a later release. Falling back to an older copy would lose events, so it is no SnapshotError."""
