"""Give each recording a transcript of its own, under a name that stays when others arrive."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from transcriber.files.scan import TRANSCRIPT_ENDING, is_excluded, is_recording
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
    every = [(source.name, folder) for source, folder in folders.items()]
    for parent, folder in {(source.parent, folder) for source, folder in folders.items()}:
        with suppress(OSError):
            siblings = filter(is_recording, os.listdir(parent))  # noqa: PTH208  quicker
            every += [(name, folder) for name in siblings if not is_excluded(Path(name), exclude)]
    rivals: dict[tuple[Path, str], set[str]] = defaultdict(set)
    for name, folder in every:
        rivals[folder, _root(name)].add(name)
    asked = {(folder, _root(source.name)) for source, folder in folders.items()}
    chosen = {key: _share_out(rivals[key], key[0], header) for key in asked}
    return {path: chosen[folder, _root(path.name)][path.name] for path, folder in folders.items()}


def _root(name: str) -> str:
    """Only recordings that are alike up to the first dot can want the same transcript."""
    return fold(name.partition(".")[0])


def _share_out(names: set[str], folder: Path, header: HeaderReader) -> dict[str, Path]:
    """A title decides. The rest take the short name in turn if it is free, or else the long one."""

    def options(name: str) -> list[Path]:
        return [folder / f"{stem}{TRANSCRIPT_ENDING}" for stem in (Path(name).stem, name)]

    def title(markdown: Path) -> str:
        return (header(markdown) or Header()).title

    titled = {n: next((p for p in options(n) if title(p) == printable(n)), None) for n in names}
    chosen = {name: path for name, path in titled.items() if path}
    # The recording that a title names may be gone, but the transcript is still not another's.
    owners = {short: title(short) for short, _ in map(options, names - chosen.keys())}
    owned = [p for p, owner in owners.items() if Path(owner).suffix and is_named_after(p, owner)]
    taken = {fold(path.name) for path in (*chosen.values(), *owned)}
    # Short stems are first: call.wav may need the long name that is call.wav.mp3's short one.
    for name in sorted(names - chosen.keys(), key=lambda name: (len(fold(Path(name).stem)), name)):
        short, long = options(name)
        chosen[name] = long if fold(short.name) in taken else short
        taken.add(fold(chosen[name].name))
    return chosen
