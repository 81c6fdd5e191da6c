"""doit's `run` command with a `--force` flag, for folders whose doit config names it.

doit parses the flags that come before a task's name without loading dodo.py, so `doit --force`
cannot be declared there.
"""

from doit import cmd_run

from transcriber_tasks.invocation import FORCE_FLAG


class Run(cmd_run.Run):
    """Accepts `doit --force` and `doit run --force`."""

    cmd_options = (*cmd_run.Run.cmd_options, FORCE_FLAG)
