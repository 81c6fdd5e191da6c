"""Minutes that cite the transcript, drafted by a language model on the user's own server."""

from transcriber.minutes.document import Entry, Minutes
from transcriber.minutes.files import minutes_path, read_minutes

__all__ = ["Entry", "Minutes", "minutes_path", "read_minutes"]
