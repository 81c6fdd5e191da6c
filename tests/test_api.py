from transcriber import Options
from transcriber.settings import OPTIONS

COMMAND_ONLY = {"force", "update", "verbose", "formats", "output_dir", "scheduler"}


def test_every_option_of_the_api_is_typed_and_documented():
    expected = set(OPTIONS) - COMMAND_ONLY
    assert set(Options.__annotations__) == expected
    assert {name for name in expected if f" {name}: " in Options.__doc__} == expected
