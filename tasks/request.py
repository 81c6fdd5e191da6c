"""What a command line asks for, and how it is read from doit's variables."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from doit import get_initial_workdir

from transcriber.errors import OptionError
from transcriber.files.voices import check_not_samples
from transcriber.settings import OPTIONS, Settings, command_line_settings
from transcriber_tasks.invocation import Invocation

_VARIABLES = ("recordings", *OPTIONS)
_MISSPELLING_SIMILARITY = 0.75  # difflib's ratio: "modle" has 0.8 to "model"


@dataclass(frozen=True)
class Request:
    """The files and folders to transcribe, the options, and the most workers to use."""

    paths: list[Path]
    settings: Settings
    workers: int

    def __post_init__(self) -> None:
        settings = self.settings
        if settings.voices:
            check_not_samples(self.paths, settings.voices)
        are_transcripts = self.paths and all(path.suffix.lower() == ".md" for path in self.paths)
        may_have_speakers = settings.diarize or settings.tracks or are_transcripts
        if "rttm" in settings.formats and not may_have_speakers:
            raise OptionError("formats=rttm lists speakers, so it needs diarize=1")


def read_request(invocation: Invocation, task: str) -> Request:
    """The request that doit's command line makes of `task`. Raises OptionError."""
    variables: dict[str, str | bool] = {
        name: value for name, value in invocation.variables.items() if _is_ours(name, invocation)
    }
    if invocation.forces(task):
        variables["force"] = True
    folder = Path(get_initial_workdir() or Path.cwd())
    given = variables.pop("recordings", None)
    if given == "":
        raise OptionError("recordings= needs a file or a folder")
    if given and "tracks" in variables:
        raise OptionError("give recordings or tracks, not both")
    recordings = folder / Path(str(given)).expanduser() if given else Path.cwd() / "recordings"
    return Request([recordings], command_line_settings(variables, folder), invocation.workers)


def variables_help() -> str:
    lines = {"recordings": "a file or a folder (default: ./recordings)"}
    lines |= {n: o["help"] for n, o in OPTIONS.items() if o["only"] != "config file"}
    return "\n".join(["Variables:", *(f"  {name + '=':<18}{text}" for name, text in lines.items())])


def _is_ours(variable: str, invocation: Invocation) -> bool:
    """Whether a variable is one of our options, spelt rightly or not. All tasks share variables."""
    if variable.replace("-", "_") in _VARIABLES:
        return True
    if invocation.user_code_mentions(variable):
        return False
    resembles_ours = get_close_matches(variable.lower(), _VARIABLES, 1, _MISSPELLING_SIMILARITY)
    return bool(resembles_ours) or not invocation.has_user_tasks
