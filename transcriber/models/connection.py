"""Requests to the Hugging Face hub, tried again while its faults may pass.

The hub client's own retries differ from call to call: some have no timeout, some give up on a 5xx,
and some wait half a minute on a machine that is offline.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import sleep
from typing import Any

from huggingface_hub import constants, get_session, logging
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    httpx,
    parse_ratelimit_headers,
)

from transcriber import progress
from transcriber.errors import ModelError, NetworkError, describe

_CONNECT_SECONDS = 5  # an offline machine must not wait long before it falls back
_PAUSES = (1, 2, 4, 8, 15, 30)  # seconds between tries that gain nothing
_LONGEST_WAIT = 360  # seconds of such pauses in all; the hub counts requests over five minutes


class Connection:
    """The requests of one download. It knows which hosts have answered, and if the token works."""

    def __init__(self) -> None:
        logging.set_verbosity_error()  # it would warn of an expired token, which is not needed
        self._headers = build_hf_headers() | {"accept-encoding": "identity"}
        self._reached: set[bytes] = set()
        self._missed: set[bytes] = set()

    @contextmanager
    def get(self, address: str, start: int = 0) -> Iterator[Any]:
        """One try: a successful response, asked for from byte `start`, whose body is unread."""
        headers = self._headers | ({"range": f"bytes={start}-"} if start else {})
        timeout = httpx.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_CONNECT_SECONDS)
        try:
            with get_session().stream("GET", address, headers=headers, timeout=timeout) as response:
                self._reached.add(response.url.netloc)
                # An expired token is refused even where none is needed.
                if response.status_code != 401 or not self._headers.pop("authorization", None):
                    _check_status(response)
                    yield response
                    return
        except OfflineModeIsEnabled as error:
            raise NetworkError("HF_HUB_OFFLINE is set", is_passing=False) from error
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            url = error.request.url
            message = f"{url.host} cannot be reached: {describe(error)}"
            raise NetworkError(message, self._may_come_back(url.netloc)) from error
        except (httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError) as error:
            self._reached.add(error.request.url.netloc)
            fault = "stalled" if isinstance(error, httpx.TimeoutException) else "dropped"
            raise NetworkError(f"the connection {fault}", is_passing=True) from error
        with self.get(address, start) as response:
            yield response

    def json_pages(self, address: str) -> Iterator[Any]:
        """The answer of the hub's API, a page at a time."""

        def read() -> Any:
            with self.get(address) as response:
                response.read()
                return response

        while address:
            response = retried(read)
            yield response.json()
            address = response.links.get("next", {}).get("url")

    def _may_come_back(self, host: bytes) -> bool:
        """If no host has answered, the machine is offline.

        If others have, this one gets a second try before it counts as blocked by a firewall.
        """
        is_first_miss = host not in self._missed
        self._missed.add(host)
        return host in self._reached or (bool(self._reached) and is_first_miss)


def retried[Result](
    attempt: Callable[[], Result], received: Callable[[], int] = lambda: 0
) -> Result:
    """Repeat `attempt` through passing faults, and without a limit while `received` grows."""
    most, pauses = received(), list[int]()
    while True:
        try:
            return attempt()
        except NetworkError as error:
            if not error.is_passing:
                raise
            if received() > most:
                most, pauses = received(), []
                continue
            if len(pauses) == len(_PAUSES):
                raise
            pauses.append(max(_PAUSES[len(pauses)], error.stated_wait))
            if sum(pauses) > _LONGEST_WAIT:
                raise
            progress.report(f"waiting {pauses[-1]} s, as {error}", 0)
            sleep(pauses[-1])


def _check_status(response: Any) -> None:
    if response.is_success:
        return
    status = response.status_code
    message = f"{response.url.host} answered {status} {response.reason_phrase}".strip()
    if status == 401:  # which is also the hub's answer for a name that does not exist
        message += ": the name is wrong, or the model needs a valid token"
    if status not in (408, 429) and status < 500:
        raise ModelError(message)
    raise NetworkError(message, is_passing=True, stated_wait=_stated_wait(response.headers))


def _stated_wait(headers: Any) -> int:
    # Every answer of the hub has its rate limit, also when that is not what failed.
    if (limit := parse_ratelimit_headers(headers)) and not limit.remaining:
        return int(limit.reset_in_seconds)
    seconds = headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else 0
