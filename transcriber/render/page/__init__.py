"""A page for listening, reading and searching: one file, with its style, script and words inside.

The review extends its template and adds to its scripts.
"""

import base64
import hashlib
import os
from collections.abc import Sequence
from importlib.resources import files
from urllib.parse import quote

from transcriber.merge.turns import LONGEST_PAUSE, LONGEST_TURN
from transcriber.render import markdown
from transcriber.render.page.view import block_view, head_view
from transcriber.transcript import UNKNOWN_SPEAKER, UNSPACED, Transcript

# They are joined in this order into one script.
_SCRIPTS = "data words state speakers turns player moving find sidebar keys"


def render(transcript: Transcript, link: str) -> str:
    data = head_view(transcript) | {"turns": list(map(block_view, markdown.blocks_of(transcript)))}
    title, recording = markdown.title_of(transcript), quote(os.fsencode(link))
    return assemble(__name__, "page.html", ["main"], [], data, title=title, recording=recording)


def assemble(
    package: str,
    template: str,
    scripts: Sequence[str],
    styles: Sequence[str],
    data: dict[str, object],
    **values: str,
) -> str:
    """A page from a package's template, scripts and styles, which follow the common ones."""
    from jinja2 import Environment, FunctionLoader

    def source(name: str) -> str:
        own = files(package) / name
        return (own if own.is_file() else files(__name__) / name).read_text("utf-8")

    environment = Environment(loader=FunctionLoader(source), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = "\n".join(source(f"{name}.js") for name in (*_SCRIPTS.split(), *scripts))
    rules = {
        "unspaced": UNSPACED,
        "unknown": UNKNOWN_SPEAKER,
        "longestPause": LONGEST_PAUSE,
        "longestTurn": LONGEST_TURN,
    }
    return environment.get_template(template).render(
        values,
        data=data | {"rules": rules},
        style="\n".join(source(f"{name}.css") for name in ("page", *styles)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
