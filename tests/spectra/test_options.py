import inspect

import pytest
from support.arguments import arguments_of
from support.messages import refused_as

import leaflight as ll
from leaflight._utils.options import _quote_for_windows, command_line, python_call
from leaflight.spectra.options import CleanOptions, ReadOptions


def test_read_takes_every_option_with_its_default_and_describes_it():
    parameters = inspect.signature(ll.read).parameters
    for spec in [*ReadOptions.specs(), *CleanOptions.specs()]:
        assert spec.checked(parameters[spec.name].default) == spec.default
        assert spec.name in ll.read.__doc__
    assert list(parameters)[:3] == ["paths", "traits", "on"]


@pytest.mark.parametrize(
    ("name", "value", "code", "facts"),
    [
        ("tolerance", -1, "bad-option", {"naming": ["tolerance=-1", "0"]}),
        ("buffer", float("nan"), "bad-option", {"naming": "buffer=nan"}),
        ("scans_per_sample", 2.5, "bad-option", {"naming": ["scans_per_sample=2.5", "1"]}),
        ("date_order", "dym", "unknown-name", {"choices": ("dmy", "mdy", "ymd")}),
        ("scale", "0", "bad-option", {"naming": "'0'"}),
        ("sensor", "sentinal2a", "unknown-name", {"nearest": "sentinel2a"}),
    ],
)
def test_a_bad_value_names_its_option(name, value, code, facts):
    with refused_as(code, option=name, **facts):
        ReadOptions(**{name: value})


def test_a_filled_record_comes_back_from_its_command_and_its_python_call(cli, monkeypatch):
    options = ReadOptions(
        traits=["my lab.csv", "design.csv"],
        on="plot, date",
        where=["lai>2", "site=O'Hare,$HOME"],
        scale="percent",
        offset=-0.1,
        pixels="Vegetation",
        scans_per_sample="3",
    )
    calls = []

    def read(paths, **keywords):
        calls.append(ReadOptions.from_arguments(keywords))
        raise ll.LeaflightError("stop")

    monkeypatch.setattr("leaflight.workflows.read.read", read)
    monkeypatch.setattr(ll, "read", read)
    cli(*arguments_of(command_line("read", "scans", **options.keywords())))
    with pytest.raises(ll.LeaflightError):
        eval(python_call("read", "scans", **options.keywords()))
    assert calls == [options, options]


def test_words_for_a_windows_shell():
    words = [r"C:\scans", "lai>2", "plot,date", "C:\\my scans\\"]
    assert list(map(_quote_for_windows, words)) == [r"C:\scans", '"lai>2"', '"plot,date"', r'"C:\my scans\\"']
