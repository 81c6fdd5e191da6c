"""An engine whose model cannot be fetched."""

from transcriber.models.store import DownloadError


def fetch(source, device, settings):
    raise DownloadError(f"{source} is out of reach")
