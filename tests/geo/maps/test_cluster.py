"""A real Dask scheduler and two worker processes, all on loopback."""

import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import rasterio
from support.messages import refused_as

import leaflight as ll
from leaflight._utils import cluster, parallel
from leaflight.geo.maps import blocks

WORKER = """
import asyncio, sys
from distributed import Worker

async def main():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(sys.argv[1], nthreads=1, local_directory=sys.argv[2], **local) as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture
def scheduler():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local) as cluster:
        yield cluster


@pytest.fixture
def workers(scheduler, tmp_path):
    line = [sys.executable, "-c", WORKER, scheduler.scheduler_address, tmp_path / "dask"]
    processes = [subprocess.Popen(line) for _ in range(2)]
    try:
        deadline = time.monotonic() + 60
        while len(scheduler.scheduler.workers) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_reads_one_file_per_band(scene, image, mapped, scheduler, workers, tmp_path):
    for at, nm in enumerate(scene.nm):
        image(scene.cube[..., [at]], f"flight/ortho_{nm:.0f}nm.tif", nm=None)
    on_cluster = mapped(tmp_path / "flight", scene.cab, scheduler=scheduler.scheduler_address, block_size=100)
    np.testing.assert_allclose(on_cluster, mapped(image(scene.cube), scene.cab), rtol=1e-4)


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(
    scene, image, plots, scheduler, workers, tmp_path, monkeypatch
):
    path = image(np.tile(scene.cube, (3, 1, 1)))
    options = {"plots": plots([(0, 0, 6, 50), (8, 5, 20, 30)]), "block_size": 1, "overwrite": True}
    options |= {"index": "NDVI", "reference": "95%"}

    def result(**more):
        done = ll.map(path, scene.cab, tmp_path / "m.tif", **options, **more)
        with rasterio.open(done.path) as file:
            return file.read(), done.plots

    def killing(items, label, total):
        for number, item in enumerate(items):
            if number == 20 and label == "Mapping":
                assert len(scheduler.scheduler.workers) == 2
                workers[0].kill()
            yield item

    local, whole = result(), result(scheduler=scheduler.scheduler_address)
    monkeypatch.setattr(blocks, "progress", killing)
    for layers, table in (whole, result(scheduler=scheduler.scheduler_address)):
        np.testing.assert_array_equal(layers, local[0])
        pd.testing.assert_frame_equal(table, local[1], check_exact=True)
    assert len(scheduler.scheduler.workers) == 1
    with pytest.raises(ZeroDivisionError):
        list(parallel.map_blocks((1).__truediv__, [1, 0], scheduler.scheduler_address))


def test_no_workers_no_scheduler_and_no_dask(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKERS_S", 0.1)
    monkeypatch.setattr(cluster, "CONNECT_S", 0.5)
    with refused_as("no-workers"):
        list(parallel.map_blocks(abs, [1], scheduler.scheduler_address))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with refused_as("no-scheduler"):
            list(parallel.map_blocks(abs, [1], f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))
    monkeypatch.setitem(sys.modules, "distributed", None)
    with refused_as("missing-library", option="scheduler", naming=".[cluster]"):
        list(parallel.map_blocks(abs, [1], scheduler.scheduler_address))


def test_threads_keep_the_order_and_stay_few_items_ahead():
    started = []

    def square(number):
        started.append(number)
        time.sleep(0.002 * (number % 3))
        return number**2

    for number, found in enumerate(parallel.map_blocks(square, range(40), threads=3)):
        assert found == number**2 and len(started) <= number + 7
    assert sorted(started) == list(range(40))


def test_threads_that_may_run_ahead_do_not_wait_for_a_slow_item():
    last_is_done = threading.Event()

    def first_waits_for_last(number):
        if number == 39:
            last_is_done.set()
        return last_is_done.wait(30) if number == 0 else True

    assert all(parallel.map_blocks(first_waits_for_last, range(40), threads=2, ahead=40))
