"""A transcript -> the text of one file. Pure."""

from pathlib import Path

from transcriber.errors import OptionError
from transcriber.render import data, markdown, page, subtitles
from transcriber.transcript import Transcript


def to_text(transcript: Transcript, format: str = "md", folder: str | Path | None = None) -> str:
    """Render a transcript.

    Args:
        transcript: What `transcribe` returned.
        format: One of md, srt, vtt, json, rttm and html.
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
        case "rttm":
            return data.as_rttm(transcript)
    raise OptionError(f"unknown format {format}")
