"""The one owner of a transcript on disk: its Markdown, its exports and its record."""

from transcriber.saved.revision import Revision
from transcriber.saved.store import TranscriptFiles, load_transcript

__all__ = ["Revision", "TranscriptFiles", "load_transcript"]
