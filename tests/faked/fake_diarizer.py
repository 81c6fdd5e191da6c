from tones import PITCHES, beeps, log

from transcriber.diarization import Diarization, Diarizer
from transcriber.errors import ModelError
from transcriber.transcript import Interval


class FastDiarizer(Diarizer):
    def __init__(self, settings, load_extractor):
        log("load diarizer", threads=settings.threads)
        if settings.embedding == "missing":
            raise ModelError("cannot download the embedding")
        self.names = {}

    def enrol(self, name, channels, spans):
        self.names[-PITCHES[name.lower()]] = name

    def analyse(self, samples, speakers, cues=None, voices=None):
        log("diarize", speakers=speakers)
        heard = beeps(samples)
        if any(voice == "jinx" for voice, _, _ in heard):
            raise ValueError("jinxed")
        intervals = [
            Interval(start, end + 0.1, 0 if speakers == 1 else -PITCHES[voice])
            for voice, start, end in heard
            if voice != "ghost"
        ]
        # Anna overlaps all of Clara's speech, so only `dominant` gives Clara her words.
        overlaps = [Interval(s, e + 0.1, -PITCHES["anna"]) for v, s, e in heard if v == "clara"]
        return Diarization(intervals + overlaps, intervals, self.names)
