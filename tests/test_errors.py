import pytest

from transcriber.errors import ModelError, describe


@pytest.mark.parametrize(
    "error",
    [
        ImportError(
            "DLL load failed while importing onnxruntime_pybind11_state: "
            "Не найден указанный модуль."
        ),
        FileNotFoundError(
            r"Could not find module 'C:\venv\ctranslate2\ctranslate2.dll' (or one of its "
            "dependencies). Try using the full path with constructor syntax."
        ),
    ],
)
def test_a_missing_dll_says_what_to_install_once(error):
    text = describe(error)
    assert "Visual C++ Redistributable" in text
    assert str(error) in text
    assert describe(ModelError(text)) == text


def test_another_import_error_is_only_named():
    assert describe(ImportError("No module\nnamed 'x'")) == "ImportError: No module named 'x'"
