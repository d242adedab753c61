import os
import subprocess
import sys
import time
from functools import partial

from support.messages import refused_as

from leaflight._utils.run import Run
from leaflight._utils.side_process import on_the_side, side_processes

NOT_YET_IMPORTED = "tabnanny"


def test_jobs_run_in_other_processes_and_each_gets_its_own_result():
    with Run(cores=2), side_processes(NOT_YET_IMPORTED):
        results = [on_the_side(partial(bytes.upper, letter * 1_000_000)) for letter in (b"a", b"b", b"c")]
        assert [result() for result in results] == [letter * 1_000_000 for letter in (b"A", b"B", b"C")]
        assert on_the_side(os.getpid)() != os.getpid()
    assert on_the_side(os.getpid)() == os.getpid()


def test_a_long_job_holds_up_neither_the_next_nor_the_end():
    with Run(cores=2), side_processes(NOT_YET_IMPORTED):
        endless = on_the_side(partial(time.sleep, 3600))
        assert on_the_side(partial(abs, -1))() == 1
        on_the_side(partial(time.sleep, 3600))
        waiting = on_the_side(partial(len, bytes(1_000_000)))
    for result in (endless, waiting):
        with refused_as("process-failed"):
            result()


def test_one_core_means_one_process():
    with Run(cores=1), side_processes(NOT_YET_IMPORTED):
        assert on_the_side(os.getpid)() == os.getpid()


def test_a_process_that_dies_gives_an_error():
    with Run(cores=2), side_processes(NOT_YET_IMPORTED):
        result = on_the_side(partial(os._exit, 1))
        on_the_side(partial(len, bytes(1_000_000)))
        with refused_as("process-failed"):
            result()


def test_the_figures_of_a_model_are_drawn_without_importing_pandas():
    code = (
        "import sys, leaflight.report.figures, leaflight.report.rendering; sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
