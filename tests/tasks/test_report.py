import os
import subprocess

from helpers import command, not_on_windows


@not_on_windows("has no pseudo-terminal in Python")
def test_a_terminal_gets_bars(project):
    project.record("a.wav")
    project.record("[red]b.wav")
    screen, terminal = os.openpty()
    environment = project.environment | {"TERM": "xterm"}
    subprocess.run(command("doit"), cwd=project.folder, env=environment, stdout=terminal)
    shown = os.read(screen, 1 << 16).decode()
    assert "━" in shown
    assert "[red]b.wav" in shown
