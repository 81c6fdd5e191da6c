"""With this folder on PYTHONPATH, every process gets fake models, and only when it imports them."""

import _thread
import os
import sys
import threading
import time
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


def press_ctrl_c_when_it_exists(path):
    """As on Windows, this does not end a wait that has no timeout."""
    while not path.exists():
        time.sleep(0.05)
    _thread.interrupt_main()


sys.meta_path.insert(0, Finder)
if signal_file := os.environ.pop("FAKE_CTRL_C", None):  # so that no child inherits it
    arguments = [Path(signal_file)]
    threading.Thread(target=press_ctrl_c_when_it_exists, args=arguments, daemon=True).start()
