"""Errors whose message is written for the user."""


class TranscriberError(Exception):
    """Base of every expected failure."""


class OptionError(TranscriberError):
    """An option is unknown, has a bad value or conflicts with another."""


class ModelError(TranscriberError):
    """A model or device is missing, damaged or unfit for the job."""


class RecordingError(TranscriberError):
    """A recording cannot be read, or its transcript cannot be written."""


class ChangedError(RecordingError):
    """A transcript is no longer the version that was read, so nothing was written."""


def describe(error: BaseException) -> str:
    """One line for the user, also for errors that come from libraries."""
    text = " ".join(str(error).split())
    return text if isinstance(error, TranscriberError) else f"{type(error).__name__}: {text}"
