"""`python -m transcriber_tasks` is the `transcribe` command."""

from transcriber_tasks.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
