import logging
import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import settings

from leaflight._utils.errors import LeaflightError
from leaflight._utils.events import Notice
from leaflight._utils.libraries import MissingLibraryError
from leaflight.cli import main

ROOT = Path(__file__).parents[1]

# Tests run in parallel processes, and never touch the user's own cache. What is already set for OpenBLAS
# stays, here and in every process that a test starts: some processors need it for right results.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["LEAFLIGHT_CACHE"] = str(ROOT / ".test_cache")

# Fixtures that tests of several packages share.
pytest_plugins = [f"support.{path.stem}" for path in sorted((ROOT / "tests/support").glob("*.py"))]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that needs a library which this computer lacks, such as JAX. CI must have them all."""
    try:
        return (yield)
    except MissingLibraryError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def data():
    """The folder of real measurements."""
    folder = Path(os.environ.get("LEAFLIGHT_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs the real data, but {folder} is missing")
        pytest.skip("the real data are not here: set LEAFLIGHT_DATA")
    return folder


@pytest.fixture(scope="session")
def real(data):
    """``real("leaf/angers")`` gives that table as Spectra, read once. Do not change it in place."""
    import leaflight as ll

    @cache
    def read(name):
        return ll.read(data / f"{name}.csv.gz", sensor="sentinel2a" if "_s2_" in name else None)

    return read


@pytest.fixture
def cli(capsys):
    """Run a command in this process.

    Gives its ``status``, ``out`` and ``err``; the ``error`` that ended it and that error's ``code``, or None;
    and ``notices``, the first one of each code that it printed.
    """

    def run(*arguments):
        made = []

        def recorded(*parts):
            made.append(Notice(*parts))
            return made[-1]

        capsys.readouterr()
        with mock.patch("leaflight._utils.notices.Notice", recorded), pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        logging.getLogger("leaflight").setLevel(logging.NOTSET)
        out, err = capsys.readouterr()
        cause = end.value.__context__  # the command exits while it handles its error
        error = cause if isinstance(cause, LeaflightError) else None
        return SimpleNamespace(
            status=end.value.code or 0,
            out=out,
            err=err,
            error=error,
            code=error.code if error else None,
            notices={notice.code: notice for notice in reversed(made) if notice.text in out + err},
        )

    return run
