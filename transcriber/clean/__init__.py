"""A clean copy of a transcript, to send to others. Pure."""

from dataclasses import replace

from transcriber.clean.disfluencies import without_disfluencies
from transcriber.render import markdown
from transcriber.render.markdown import Note, SavedTranscript, title_of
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
    old_notes = transcript.notes if isinstance(transcript, SavedTranscript) else {}
    turns: list[Turn] = []
    notes: dict[int, list[Note]] = {}
    for number, turn in enumerate([*transcript.turns, Turn(None, [])]):
        if number in old_notes:
            notes[len(turns)] = notes.get(len(turns), []) + old_notes[number]
        if words := without_disfluencies(turn.words, transcript.languages):
            turns.append(Turn(turn.speaker, words))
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
