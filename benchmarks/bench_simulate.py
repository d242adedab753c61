"""The simulator against prosail-jax and prosail, and the memory that a large table takes.

Each timing runs in a process of its own, held to one core or two (which needs Linux).
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import compare, seconds

ROWS = 100_000
PEER_ORDER = ("N", "cab", "car", "cbrown", "cw", "cm", "lai", "lidf_a", "hotspot", "sza", "vza", "raa")


def _table(rows):
    from leaflight.physics.design import Design

    return Design.of("canopy").replace(rows=rows).table()


def ours(rows):
    import leaflight as ll

    table = _table(rows)
    ll.simulate(table[:2])
    return seconds(lambda: ll.simulate(table), 5 if rows > 1 else 300)


def jax_peer(rows):
    """Its best setting: float32, jit(vmap), batches of 128."""
    import jax
    import numpy as np
    import prosail
    import prosail_jax

    coeffs, soil = prosail_jax.load_coeffs(Path(prosail.__file__).parent)
    table = _table(rows)[[*PEER_ORDER, "ant", "rsoil", "psoil"]].to_numpy(np.float32)

    @jax.jit
    @jax.vmap
    def batch(p):
        return prosail_jax.run_prosail(*p[:12], ant=p[12], rsoil=p[13], psoil=p[14], coeffs=coeffs, soil=soil)

    assert batch(table[:128]).dtype == np.float32
    return seconds(lambda: [np.asarray(batch(table[at : at + 128])) for at in range(0, rows, 128)])


def prosail_peer(rows):
    import prosail

    table = _table(rows).to_dict("records")

    def loop():
        for row in table:
            soil = {name: row[name] for name in ("ant", "rsoil", "psoil")}
            prosail.run_prosail(*(row[name] for name in PEER_ORDER), prospect_version="D", **soil)

    return seconds(loop, 3 if rows > 1 else 300)


def _timed(job, rows, cores):
    line = [sys.executable, __file__, job.__name__, str(rows), str(cores)]
    return float(subprocess.run(line, check=True, capture_output=True).stdout)


def speed():
    one, two = _timed(ours, ROWS, 1), _timed(ours, ROWS, 2)
    jax = _timed(jax_peer, 12_800, 1) * ROWS / 12_800
    compare("100,000 canopies × 2,101 bands, one core", one, "prosail-jax (12,800 timed)", jax, 8)
    compare("the same on two cores", two, "leaflight on one", one, 1.8)
    compare("the same on one core", one, "prosail (1,000 timed)", _timed(prosail_peer, 1000, 1) * 100)
    compare("one canopy", _timed(ours, 1, 1), "prosail", _timed(prosail_peer, 1, 1))


def memory(rows=10_000_000):
    from pyarrow import parquet

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        options = ["canopy", "--rows", str(rows), "--sensor", "sentinel2a", "-o", str(path)]
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "leaflight", "simulate", *options])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and parquet.read_metadata(path).num_rows == rows
        print(
            f"{rows:,} Sentinel-2 spectra to {path.stat().st_size / 1e9:.1f} GB of Parquet: "
            f"{time.perf_counter() - start:.0f} s, peak memory {usage.ru_maxrss / 1e3:.0f} MB (target 1,000)"
        )


def run():
    speed()
    memory()


if __name__ == "__main__":
    name, rows, cores = sys.argv[1:]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
    print(globals()[name](int(rows)))
