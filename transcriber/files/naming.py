"""Give each recording a transcript of its own, under a name that stays when others arrive."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from transcriber.files.scan import TRANSCRIPT_ENDING, is_excluded, is_recording
from transcriber.files.status import is_transcript_of
from transcriber.render.text import printable
from transcriber.saved.markdown.header import Header

type HeaderReader = Callable[[Path], Header | None]


def fold(name: str) -> str:
    """Names that differ only in case or accents' encoding are one file on many disks."""
    return unicodedata.normalize("NFC", name).casefold()


def is_named_after(markdown: Path, recording: str) -> bool:
    stem = fold(printable(markdown.name.removesuffix(TRANSCRIPT_ENDING)))
    return stem in (fold(printable(name)) for name in (Path(recording).stem, recording))


def name_transcripts(
    folders: Mapping[Path, Path], exclude: Sequence[str], header: HeaderReader
) -> dict[Path, Path]:
    """The Markdown of each recording, given the folder that it goes to."""
    # Recordings that were not asked for count too, so that names stay the same from run to run.
    every = [*folders.items()]
    for parent, folder in {(source.parent, folder) for source, folder in folders.items()}:
        with suppress(OSError):
            names = filter(is_recording, os.listdir(parent))  # noqa: PTH208  quicker
            every += [(parent / n, folder) for n in names if not is_excluded(Path(n), exclude)]
    rivals: dict[tuple[Path, str], dict[str, Path]] = defaultdict(dict)
    for source, folder in every:
        rivals[folder, _root(source.name)].setdefault(source.name, source)
    asked = {(folder, _root(source.name)) for source, folder in folders.items()}
    chosen = {key: _share_out(rivals[key], key[0], header) for key in asked}
    return {path: chosen[folder, _root(path.name)][path.name] for path, folder in folders.items()}


def _root(name: str) -> str:
    """Only recordings that are alike up to the first dot can want the same transcript."""
    return fold(name.partition(".")[0])


def _share_out(sources: dict[str, Path], folder: Path, header: HeaderReader) -> dict[str, Path]:
    """A title decides. The rest take the short name in turn if it is free, or else the long one."""

    def options(name: str) -> list[Path]:
        return [folder / f"{stem}{TRANSCRIPT_ENDING}" for stem in (Path(name).stem, name)]

    def title(markdown: Path) -> str:
        return (header(markdown) or Header()).title

    titled = {n: next((p for p in options(n) if title(p) == printable(n)), None) for n in sources}
    chosen = {name: path for name, path in titled.items() if path}
    rest = sources.keys() - chosen.keys()
    # The recording that a title names may be gone, but the transcript is still not another's.
    owners = {short: title(short) for short, _ in map(options, rest)}
    owned = [p for p, owner in owners.items() if Path(owner).suffix and is_named_after(p, owner)]
    taken = {fold(path.name) for path in (*chosen.values(), *owned)}

    def turn(name: str) -> tuple[bool, int, str]:
        """First is the one whose fingerprint the transcript has, and then the shortest stem.

        So call.wav gets its long name before call.wav.mp3 can take that as its short one.
        """
        found = header(short := options(name)[0])
        is_own = False
        if len(rest) > 1 and found and found.fingerprint:
            is_own = is_transcript_of(sources[name], short, found, False)
        return not is_own, len(fold(Path(name).stem)), name

    for name in sorted(rest, key=turn):
        short, long = options(name)
        chosen[name] = long if fold(short.name) in taken else short
        taken.add(fold(chosen[name].name))
    return chosen
