"""With this folder on PYTHONPATH, every process gets fake models, and only when it imports them."""

import sys
from importlib.util import spec_from_file_location
from pathlib import Path

FAKES = {
    "transcriber.asr.engines.whisper.engine": "fake_engine.py",
    "transcriber.asr.engines.parakeet.engine": "fake_offline.py",
    "transcriber.diarization.fast.diarizer": "fake_diarizer.py",
    "faster_whisper": "tones.py",
    "faster_whisper.vad": "tones.py",
}


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name in FAKES:
            file = Path(__file__).with_name(FAKES[name])
            return spec_from_file_location(name, file, submodule_search_locations=[])
        return None


sys.meta_path.insert(0, Finder)
