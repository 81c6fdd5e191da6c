import os
import pty
import subprocess

from helpers import program


def test_a_terminal_gets_bars(project):
    project.record("a.wav")
    project.record("[red]b.wav")
    screen, terminal = pty.openpty()
    environment = project.environment | {"TERM": "xterm"}
    subprocess.run([program("doit")], cwd=project.folder, env=environment, stdout=terminal)
    shown = os.read(screen, 1 << 16).decode()
    assert "━" in shown
    assert "[red]b.wav" in shown
