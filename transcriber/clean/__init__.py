"""A clean copy of a transcript, to send to others. Pure."""

from dataclasses import replace

from transcriber.clean.disfluencies import without_disfluencies
from transcriber.render import markdown
from transcriber.render.markdown import Note, SavedTranscript, blocks_of, title_of
from transcriber.render.prose import header_of
from transcriber.transcript import Transcript, Turn

_FACTS_KEPT = ("Recorded", "Duration", "Speakers")


def clean_copy(transcript: Transcript) -> SavedTranscript:
    """Leave out fillers, stutters, doubled words, the model and the technical warnings.

    Args:
        transcript: What `transcribe` or `load_transcript` returned.

    Returns:
        A transcript for `to_text` and `to_bytes`. The words that stay keep their times.
    """
    turns: list[Turn] = []
    notes: dict[int, list[Note]] = {}
    for block in blocks_of(transcript):
        if isinstance(block, Note):
            notes.setdefault(len(turns), []).append(block)
        elif words := without_disfluencies(block.words, transcript.languages):
            turns.append(Turn(block.speaker, words))
    copy = replace(
        SavedTranscript(**vars(transcript)),
        model="",
        turns=turns,
        warnings=[warning for warning in transcript.warnings if warning.kind == "other"],
        title=title_of(transcript),
        typed_facts={key: value for key, value in header_of(transcript) if key in _FACTS_KEPT},
        notes=notes,
    )
    facts = {key: value for key, value in header_of(copy) if key in _FACTS_KEPT}
    return replace(copy, markdown=markdown.compose(copy, facts))
