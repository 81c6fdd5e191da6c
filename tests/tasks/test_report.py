import os
import subprocess
from select import select

from helpers import command, not_on_windows


@not_on_windows("has no pseudo-terminal in Python")
def test_a_terminal_gets_bars(project):
    project.record("a.wav")
    project.record("[red]b.wav")
    screen, terminal = os.openpty()
    environment = project.environment | {"TERM": "xterm"}
    subprocess.run(command("doit"), cwd=project.folder, env=environment, stdout=terminal)
    written = b""
    while select([screen], [], [], 0.1)[0]:  # one read gives at most 4 KB
        written += os.read(screen, 1 << 16)
    shown = written.decode()
    assert "━" in shown
    assert "[red]b.wav" in shown
