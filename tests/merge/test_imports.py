import subprocess
import sys


def test_merging_and_rendering_load_no_numeric_library():
    modules = "merge.crosstalk", "merge.replacements", "merge.speakers", "render"
    script = "".join(f"import transcriber.{name}; " for name in modules)
    script += "import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "av", "transcriber.asr", "transcriber.diarization"} & set(loaded) == set()
