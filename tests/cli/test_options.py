"""What holds for the options of every command."""

import ast
import inspect
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
import typer

import leaflight
from leaflight._utils.options import specs_of
from leaflight.cli import COMMANDS, as_flag
from leaflight.cli.options.help import USUAL
from leaflight.cli.options.parsing import Command
from leaflight.workflows.options import TrainOptions


@pytest.mark.parametrize("name", COMMANDS)
def test_a_repeated_option_uses_every_value_or_is_refused(name):
    app = typer.Typer(add_completion=False)
    app.command(name, cls=Command)(import_module(f"leaflight.cli.{name}").command)
    command = typer.main.get_command(app)
    for option in command.params:
        if option.param_type_name != "option" or option.is_flag or option.is_eager:
            continue
        words = [option.opts[0], "3", f"{option.opts[0]}=4"]
        try:
            value = command.make_context(name, words, resilient_parsing=True).params[option.name]
        except leaflight.LeaflightError as error:
            assert error.code == "option-repeated" and "3, 4" in str(error)
        else:
            assert value == "3,4" or list(map(str, value)) == ["3", "4"]


def test_two_outputs_are_refused_and_one_value_twice_is_not(cli, tmp_path):
    (tmp_path / "scans.csv").write_text("id,550,800\na,0.1,0.4\n")
    result = cli("read", tmp_path / "scans.csv", "-o", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    assert (result.status, result.code) == (1, "option-repeated") and "--output" in result.err
    assert cli("read", tmp_path / "scans.csv", "--scale", "1", "--scale", "1").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["scans.csv"]


def test_no_message_of_the_library_spells_a_flag():
    """Python callers and the app have no flags, so messages word an option with ``option``."""
    source, spelt = Path(leaflight.__file__).parent, []
    for file in source.rglob("*.py"):
        if file.relative_to(source).as_posix().startswith(("cli", "demo")):
            continue
        tree = ast.parse(file.read_text("utf-8"))
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
            if (
                is_text
                and re.search(r"(?<![\w<!(-])--[a-z]{2}|\(--[a-z]", node.value)
                and node not in docstrings
            ):
                spelt.append(f"{file.relative_to(source)}:{node.lineno}")
    assert not spelt


@pytest.mark.parametrize("name", USUAL)
def test_help_fits_a_screen_and_names_every_option(name, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    short, full = cli(name, "--help").out, cli(name, "--help-all").out
    flags = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", full, re.MULTILINE))
    assert len(short.splitlines()) <= 40 and len(flags) > 20
    assert flags <= set(re.findall(r"--[\w-]+", short))
    assert set(USUAL[name]) <= set(
        inspect.signature(import_module(f"leaflight.cli.{name}").command).parameters
    )


def test_one_declaration_gives_the_help_of_the_command_and_of_python(cli):
    declared = specs_of(TrainOptions)["group"].help
    for text in leaflight.fit.__doc__, leaflight.update.__doc__, cli("update", "--help-all").out:
        assert declared in " ".join(text.split())


@pytest.mark.parametrize("cell", ["n.d.", "<5", "not done.", "x"])
def test_an_option_that_ends_a_sentence_can_be_copied(cell):
    word = as_flag("missing", cell)
    assert not word.endswith(".") and shlex.split(word) == ["--missing", cell]
