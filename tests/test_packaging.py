"""What each system installs."""

import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("system", "machine", "is_required"),
    [
        ("linux", "x86_64", True),
        ("win32", "AMD64", True),
        ("linux", "aarch64", False),
        ("win32", "ARM64", False),
        ("darwin", "arm64", False),
        ("darwin", "x86_64", False),
    ],
)
def test_openvino_is_required_only_on_x86_linux_and_windows(system, machine, is_required):
    environment = {"sys_platform": system, "platform_machine": machine}
    required = {
        f"{one.name}{one.specifier}"
        for one in map(Requirement, PROJECT["dependencies"])
        if "openvino" in one.name and (not one.marker or one.marker.evaluate(environment))
    }
    assert required == set(PROJECT["optional-dependencies"]["openvino"] if is_required else [])
