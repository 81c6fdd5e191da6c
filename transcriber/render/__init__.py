"""A transcript -> the content of one file. Pure."""

from pathlib import Path

from transcriber.errors import OptionError
from transcriber.render import data, markdown, page, prose, subtitles, word
from transcriber.transcript import Transcript


def to_text(transcript: Transcript, format: str = "md", folder: str | Path | None = None) -> str:
    """Render a transcript.

    Args:
        transcript: What `transcribe` returned.
        format: One of md, txt, srt, vtt, json, csv, rttm and html. For docx, use `to_bytes`.
        folder: Where the file will be saved, if that is not beside the recording.

    Returns:
        The text of the file. Nothing is written.
    """
    link = markdown.relative_source(transcript.source, folder)
    match format:
        case "md":
            return markdown.render(transcript, link)
        case "html":
            return page.render(transcript, link)
        case "srt":
            return subtitles.srt(transcript)
        case "vtt":
            return subtitles.vtt(transcript)
        case "json":
            return data.as_json(transcript)
        case "csv":
            return data.as_csv(transcript)
        case "rttm":
            return data.as_rttm(transcript)
        case "txt":
            return prose.txt(transcript)
        case "docx":
            raise OptionError("docx is not text; use to_bytes")
    raise OptionError(f"unknown format {format}")


def to_bytes(transcript: Transcript, format: str = "md", folder: str | Path | None = None) -> bytes:
    """Like `to_text`, but gives the file's bytes, and also takes docx. Text is UTF-8."""
    if format == "docx":
        return word.docx(transcript)
    return to_text(transcript, format, folder).encode()
