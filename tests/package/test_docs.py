"""The examples in the docs, today's and the last release's, run and print what they say."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

from modeseek._cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if "```python" in page.read_text("utf-8")
] + sorted(ROOT.glob("tests/last_release/*.txt"))


@pytest.mark.extra
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    code = page.read_text("utf-8")
    if page.suffix == ".md":
        code = "\n".join(re.findall(r"```python\n(.*?)```", code, re.DOTALL))
    if "modeseek.distributed" in code:
        pytest.importorskip("dask")
    for library in re.findall("geopandas|bertopic|scanpy", code):
        pytest.importorskip(library)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    pyplot.close("all")
    assert capsys.readouterr().out.splitlines() == re.findall(
        r"^print\(.*  # (.*)$", code, re.MULTILINE
    )


def test_the_readmes_first_command(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert (
        main(
            shlex.split(re.search(r"bin/modeseek (.*)", (ROOT / "README.md").read_text("utf-8"))[1])
        )
        == 0
    )
    assert "7 clusters in 700 rows" in capsys.readouterr().err
    assert Path("report.html").exists()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
