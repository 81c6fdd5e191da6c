"""The review: a local server for correcting and searching a folder's transcripts in the browser."""

from transcriber_tasks.review.server import serve

__all__ = ["serve"]
