"""Errors whose message is written for the user."""

# Python's words when a library on Windows lacks a DLL, from an import and from ctypes.
_MISSING_DLL = ("DLL load failed", "(or one of its dependencies)")
_RUNTIME_ADVICE = (
    "a library needs the Microsoft Visual C++ Redistributable: install it from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe"
)


class TranscriberError(Exception):
    """Base of every expected failure."""


class OptionError(TranscriberError):
    """An option is unknown, has a bad value or conflicts with another."""


class ModelError(TranscriberError):
    """A model or device is missing, damaged or unfit for the job."""


class NetworkError(ModelError):
    """The hub cannot be reached, or, if `is_passing`, it can and another try may succeed."""

    def __init__(self, message: str, is_passing: bool = False, stated_wait: int = 0) -> None:
        super().__init__(message)
        self.is_passing, self.stated_wait = is_passing, stated_wait  # the wait is in seconds


class RecordingError(TranscriberError):
    """A recording cannot be read, or its transcript cannot be written."""


class ChangedError(RecordingError):
    """A transcript is no longer the version that was read, so nothing was written."""


class BusyError(ChangedError):
    """Another run is writing a transcript's files."""


def describe(error: BaseException) -> str:
    """One line for the user, also for errors that come from libraries."""
    text = " ".join(str(error).split())
    if isinstance(error, ImportError | OSError) and any(sign in text for sign in _MISSING_DLL):
        return f"{_RUNTIME_ADVICE} ({text})"
    return text if isinstance(error, TranscriberError) else f"{type(error).__name__}: {text}"
