"""Send a recording to the player: as it is, or decoded, if a browser would not play all of it."""

import re
import struct
import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.responses import FileResponse, Response

from transcriber.files.scan import Stamp, stamp
from transcriber.files.tracks import read_recording
from transcriber.transcript import RATE

if TYPE_CHECKING:
    from transcriber.audio import Audio

# A browser plays a video with any other sound in silence, and reports no error.
_BROWSER_CODECS = re.compile("aac|mp3|opus|vorbis|flac|pcm_(s16|s24|f32)le")
_HEADER_SIZE = 44  # bytes of a WAV file
_MOST_BYTES = 4 << 20  # in one reply; the player asks for the rest
_decoding = threading.Lock()


def original(path: Path) -> Response:
    """Raises RecordingError unless it is a recording, whatever its name."""
    from transcriber.audio.container import open_container

    if not path.is_dir():
        with open_container(path) as container:
            first, *others = container.media.streams.audio
            codec = first.codec_context.codec.canonical_name if first.codec_context else ""
        if _BROWSER_CODECS.fullmatch(codec) and not others:  # it plays only one track
            return FileResponse(path, media_type="application/octet-stream")
    return Response(status_code=415)


def decoded(path: Path, byte_range: str) -> Response:
    """A part of a WAV file that exists only in memory, so that no copy is left on disk."""
    import numpy as np

    with _decoding:
        channels = _decode(path, stamp(path)).channels
    size = _HEADER_SIZE + 2 * max(map(len, channels))
    asked = re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", byte_range or "bytes=0-")
    if not asked or int(asked[1]) > min(size - 1, int(asked[2] or size)):
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    start = int(asked[1])
    end = min(size, start + _MOST_BYTES, int(asked[2] or size) + 1)
    first, last = (max(0, offset - _HEADER_SIZE) // 2 for offset in (start, end + 1))
    mixed = np.zeros(last - first, np.float32)
    for channel in channels:
        mixed[: len(channel[first:last])] += channel[first:last]
    content = _header(size) + (mixed.clip(-1, 1) * 32767).astype("<i2").tobytes()
    headers = {"Content-Range": f"bytes {start}-{end - 1}/{size}", "Accept-Ranges": "bytes"}
    return Response(content[start - 2 * first : end - 2 * first], 206, headers, "audio/wav")


@lru_cache(maxsize=1)
def _decode(path: Path, stamp: Stamp) -> Audio:
    return read_recording(path, split_channels=False)


def _header(size: int) -> bytes:
    layout = struct.pack("<IHHIIHH", 16, 1, 1, RATE, 2 * RATE, 2, 16)  # PCM, mono, 16 bits
    sizes = (struct.pack("<I", size - offset) for offset in (8, _HEADER_SIZE))
    return b"RIFF%bWAVEfmt %bdata%b" % (next(sizes), layout, next(sizes))
