"""Programs written against a release keep working."""

import json
import re
from pathlib import Path

import pytest
import surface
from matplotlib import pyplot

import modeseek

RELEASES = Path(__file__).parents[1] / "releases"


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def released(request):
    return json.loads((request.param / "surface.json").read_text("utf-8"))


@pytest.mark.parametrize(
    "module", [*surface.MODULES, pytest.param("modeseek.distributed", marks=pytest.mark.extra)]
)
def test_names_and_arguments(module, released):
    if module == "modeseek.distributed":
        pytest.importorskip("dask")
    today = surface.callables(module)
    for name, before in released["callables"][module].items():
        now = today[name]
        assert [p for p in now if p in before] == before, name
        positional = [p for p in before if p[1] != "KEYWORD_ONLY"]
        assert now[: len(positional)] == positional, name
        assert all(p[2] is not None for p in now if p not in before), f"{name} needs more arguments"


def test_fitted_attributes_and_results(released):
    today = surface.attributes()
    assert today["Step"] == released["attributes"]["Step"]  # It is unpacked as a tuple.
    for name, before in released["attributes"].items():
        assert set(before) <= set(today[name]), name


def test_flags(released):
    today = surface.flags()
    for command, flags in released["flags"].items():
        for flag, (count, choices) in flags.items():
            assert today[command][flag][0] == count, (command, flag)
            assert set(choices or ()) <= set(today[command][flag][1] or choices or ()), flag


def test_results_can_be_named():
    assert type(modeseek.mean_shift_step([[0]], [[0]], 1.0)) is modeseek.Step
    assert type(modeseek.bandwidth_sweep([[0], [1]])) is modeseek.BandwidthSweep


@pytest.mark.extra
@pytest.mark.parametrize(
    "page", sorted(RELEASES.glob("*/docs/*.txt")), ids=lambda page: f"{page.parts[-3]}-{page.stem}"
)
def test_the_releases_examples(page, tmp_path, monkeypatch, capsys):
    code = page.read_text("utf-8")
    if "modeseek.distributed" in code:
        pytest.importorskip("dask")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    pyplot.close("all")
    printed = capsys.readouterr().out.splitlines()
    assert printed == re.findall(r"^print\(.*  # (.*)$", code, re.MULTILINE)
