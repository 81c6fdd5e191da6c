"""The server's routes."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from transcriber.clean import clean_copy
from transcriber.errors import TranscriberError
from transcriber.render import page, to_bytes
from transcriber.render.text import printable
from transcriber.settings import FORMATS
from transcriber_tasks.review import playback, views
from transcriber_tasks.review.library import Library
from transcriber_tasks.review.meeting import Meeting, version_of
from transcriber_tasks.review.search import Index

_SCRIPTS = (
    "cursor edits undo commands naming replace "
    "server saving conflicts recording meeting library main"
)
_MOST_BYTES = 32 << 20  # of a request: twice the text of the longest recording, with room to spare
_LONGEST_QUERY = 300  # characters
_READING_SECONDS = 0.15  # that a search spends on transcripts that it has not read yet


def create_app(library: Library, token: str) -> Starlette:
    own = _Routes(library)
    routes = [
        Route("/", own.page),
        Route("/meetings", own.meetings),
        Route("/jobs", own.jobs),
        _post("/jobs", own.start_jobs),
        _post("/search", own.search),
        _post("/meetings/{id}/save", own.save),
        _post("/meetings/{id}/settle", own.settle),
        Route("/meetings/{id}/state", own.state),
        Route("/meetings/{id}/export/{kind}", own.export),
        Route("/meetings/{id}/recording", own.recording),
        Route("/meetings/{id}/decoded", own.decoded),
    ]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        yield
        library.close()

    return Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        exception_handlers={TranscriberError: _explain},
        lifespan=lifespan,
        max_body_size=_MOST_BYTES,
    )


class _Routes:
    """Each runs in a thread of the server's pool."""

    def __init__(self, library: Library) -> None:
        self._library, self._index = library, Index()

    def page(self, _: Request) -> Response:
        self._library.scan()
        data: dict[str, object] = {"diarize": self._library.settings.diarize}
        title = printable(self._library.name)
        package = f"{__package__}.page"
        return HTMLResponse(
            page.assemble(package, "review.html", _SCRIPTS.split(), ["review"], data, title=title)
        )

    def meetings(self, _: Request) -> Response:
        indexed, found = self._index.transcripts, _newest_first(self._library.scan())
        return JSONResponse([views.row_view(m, indexed.get(m.target.markdown)) for m in found])

    def jobs(self, _: Request) -> Response:
        jobs = self._library.jobs.by_meeting.copy()  # another thread may add one
        return JSONResponse({id: asdict(job) for id, job in jobs.items()})

    def start_jobs(self, request: Request, body: Any) -> Response:
        with _understood():
            ids, diarize = list(map(str, body["meetings"])), bool(body.get("diarize"))
        for meeting in map(self._find, ids):
            self._library.jobs.start(meeting, diarize and not meeting.target.is_finished)
        return self.jobs(request)

    def search(self, _: Request, body: Any) -> Response:
        with _understood():
            query, limit = str(body["query"])[:_LONGEST_QUERY], max(0, int(body["limit"]))
        found = _newest_first([one for one in self._library.meetings if one.has_transcript])
        meetings = {meeting.target.markdown: meeting for meeting in found}
        read, unread = self._index.update(list(meetings), _READING_SECONDS)
        hits, total, absent = self._index.search(query, limit)
        shown = [
            views.hit_view(hit, meetings[hit.markdown]) for hit in hits if hit.markdown in meetings
        ]
        counts = {"total": total, "read": read, "unread": unread}
        return JSONResponse({"hits": shown, "absent": absent} | counts)

    def save(self, request: Request, body: Any) -> Response:
        with _understood():
            base, mine = views.read_entries(body["base"]), views.read_entries(body["mine"])
            ids, timed = [int(one["id"]) for one in body["mine"]], body["timed"]
            choices = {key: str(choice) for key, choice in dict(body["choices"]).items()}
        meeting = self._transcribed(request)
        files, conflicts = meeting.save(base, mine, choices)
        reply = {} if conflicts else views.transcript_view(meeting, files, mine, ids, timed)
        reply |= {"version": version_of(files), "conflicts": [*map(views.conflict_view, conflicts)]}
        return JSONResponse(reply)

    def settle(self, request: Request, body: Any) -> Response:
        with _understood():
            warning = str(body["warning"])
        self._transcribed(request).settle(warning)
        return Response()

    def state(self, request: Request) -> Response:
        meeting = self._transcribed(request)
        files, job = meeting.files(), self._library.jobs.by_meeting.get(meeting.id)
        remark = " ".join([*meeting.kept, meeting.problem]).strip()
        state = {"version": version_of(files), "remark": remark, "job": job and asdict(job)}
        return JSONResponse(state | {"minutes": views.minutes_view(files)})

    def export(self, request: Request) -> Response:
        if (kind := request.path_params["kind"]) not in FORMATS:
            raise HTTPException(404, "There is no such format.")
        transcript = self._transcribed(request).files().transcript
        transcript = clean_copy(transcript) if "clean" in request.query_params else transcript
        return Response(to_bytes(transcript, kind), media_type="application/octet-stream")

    def recording(self, request: Request) -> Response:
        return playback.original(self._recording(request))

    def decoded(self, request: Request) -> Response:
        return playback.decoded(self._recording(request), request.headers.get("range", ""))

    def _find(self, id: str) -> Meeting:
        if meeting := self._library.find(id):
            return meeting
        raise HTTPException(404, "This meeting is no longer in the folder.")

    def _transcribed(self, request: Request) -> Meeting:
        meeting = self._find(request.path_params["id"])
        if meeting.target.problem:
            raise HTTPException(404, "This meeting has no transcript.")
        return meeting

    def _recording(self, request: Request) -> Path:
        if recording := self._find(request.path_params["id"]).recording:
            return recording
        raise HTTPException(404, "The recording is not in the folder.")


def _post(path: str, handle: Callable[[Request, Any], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        with _understood():
            body = await request.json()
        return await run_in_threadpool(handle, request, body)

    return Route(path, endpoint, methods=["POST"])


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except ValueError, TypeError, LookupError, OverflowError, ClientDisconnect:
        raise HTTPException(400, "The server did not understand the page. Reload it.") from None


def _explain(_: Request, error: Exception) -> Response:
    return PlainTextResponse(views.as_sentence(str(error)), 409)


def _newest_first(meetings: list[Meeting]) -> list[Meeting]:
    return sorted(meetings, key=views.date_of, reverse=True)
