"""List the models, and fetch them ahead of offline use."""

from functools import partial

from rich.console import Console as RichConsole
from rich.table import Table

from transcriber import progress
from transcriber.errors import TranscriberError
from transcriber.models import store
from transcriber.models.catalogue import CATALOGUE, EMBEDDINGS, SEGMENTATIONS
from transcriber.settings import Settings
from transcriber_tasks.report import Console


def show_models(settings: Settings, fetch: bool) -> bool:
    """Print the catalogue. False if the models could not be fetched."""
    if fetch and not _fetch(settings):
        return False

    def cached(source: str) -> str:
        return "yes" if store.is_present(source, settings.models_dir) else "no"

    table = Table(
        "model", "engine", "languages", "MB", "licence", "cached", box=None, pad_edge=False
    )
    for name, model in CATALOGUE.items():
        for index, (engine, source) in enumerate(model.sources.items()):
            megabytes = model.megabytes // (3 if index else 1)  # the exports are int8
            table.add_row(
                name, engine, model.languages, f"~{megabytes}", model.licence, cached(source)
            )
    for option, files in (("segmentation", SEGMENTATIONS), ("embedding", EMBEDDINGS)):
        for name, file in files.items():
            table.add_row(
                name, option, "any", f"~{file.megabytes}", file.licence, cached(file.name)
            )
    RichConsole(width=100).print(table)
    return True


def _fetch(settings: Settings) -> bool:
    """Load the models, which proves that nothing more will be needed."""
    from transcriber.pipeline import Pipeline

    console = Console()
    console.start_progress()
    try:
        with progress.reported_to(partial(console.progress, "")):
            Pipeline(settings).recognizer.fetch_all()
    except TranscriberError as error:
        console.error(f"Error: {error}")
        return False
    finally:
        console.stop_progress()
    return True
