"""The manual's `python` and `sh` examples run as written; `console` ones need other files."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tamis
from tamis.cli.main import program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def pages_with(language, pages):
    chosen = [page for page in pages if examples(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("python", PAGES)
def test_python_examples_run(page, clone):
    namespace = {"__name__": "example"}
    for example in examples(page, "python"):
        exec(compile(example, page.name, "exec"), namespace)


@pages_with("sh", PAGES[1:])  # CI runs the README's, which install the project
def test_shell_examples_run(page, clone):
    program = f'tamis() {{ {shlex.quote(sys.executable)} -m tamis "$@"; }}\n'
    script = program + "".join(examples(page, "sh"))
    process = subprocess.run(["sh", "-e", "-c", script], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def test_the_reference_names_every_command_and_public_name():
    names = set(re.findall(r"`(\w+)`", (ROOT / "docs/reference.md").read_text("utf-8")))
    assert {*program.list_commands(None), *tamis.__all__} <= names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
