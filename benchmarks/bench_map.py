"""Mapping a simulated drone mosaic and a cube, against rasterio scripts that write NDVI or apply the model.

    python benchmarks/bench_map.py mosaic [MEGAPIXELS]
    python benchmarks/bench_map.py [GIGABYTES [bsq|bil|bip|tif ...]]

Both sides run as new processes, on a file in the page cache. The scripts write only the value, compressed: no
interval, flag, overview, picture or page.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

NM, WIDTH, PLOTS = np.arange(400, 1000, 3.0), 2000, 150
MOSAIC_NM, MOSAIC_WIDTH = (475, 560, 668, 717, 842), 6000
ROWS_IN_A_WINDOW = 32  # for the script, as fast as any from 1 to 128


def script(job, cube, output):
    """What a careful user would write."""
    import rasterio
    from rasterio.windows import Window

    model = None if job == "read" else pickle.loads(Path(job).read_bytes())
    with rasterio.Env(GDAL_CACHEMAX=64 * 2**20), rasterio.open(cube) as source:
        windows = [
            Window(0, top, source.width, min(ROWS_IN_A_WINDOW, source.height - top))
            for top in range(0, source.height, ROWS_IN_A_WINDOW)
        ]
        if model is None:
            for window in windows:
                source.read(window=window)
            return
        grid = {key: source.profile[key] for key in ("width", "height", "crs", "transform")}
        with rasterio.open(
            output, "w", "GTiff", count=1, dtype="float32", compress="deflate", num_threads="all_cpus", **grid
        ) as result:
            for window in windows:
                pixels = source.read(window=window).reshape(source.count, -1)
                values = np.maximum(forward(model, pixels), 0)
                values[(pixels == source.nodata).any(axis=0)] = np.nan
                result.write(values.reshape(window.height, -1).astype(np.float32), 1, window=window)


def ndvi_script(how, mosaic, output):
    """NDVI as most users would write it, from whole bands, or as a careful one would, by rows of tiles."""
    import rasterio
    from rasterio.windows import Window

    with rasterio.open(mosaic) as source:
        rows = source.height if how == "whole" else 256
        profile = source.profile | {
            "count": 1,
            "nodata": np.nan,
            "compress": "deflate",
            "num_threads": "all_cpus",
        }
        with rasterio.open(output, "w", **profile) as result:
            for top in range(0, source.height, rows):
                window = Window(0, top, source.width, min(rows, source.height - top))
                red, nir = source.read([3, 5], window=window)
                result.write((nir - red) / (nir + red), 1, window=window)


def forward(model, pixels):
    """From bands × pixels in float32, as rasterio gives them."""
    if "coefficients" in model:
        return model["coefficients"] @ pixels + model["intercept"]
    if "estimator" in model:
        return model["estimator"].predict(pixels.T).ravel()
    return model["op"](pixels.T)[:, 0]  # the default method's own NumPy code


def as_scikit_learn(line, spectra):
    """A PLSRegression with these very coefficients."""
    from sklearn.cross_decomposition import PLSRegression

    X = spectra.values.astype(float)
    estimator = PLSRegression(scale=False).fit(X, spectra.samples["lai"])
    estimator.coef_, estimator.intercept_ = line[None, 1:], line[:1] + X.mean(axis=0) @ line[1:]
    return estimator


def canopies(nm):
    import leaflight as ll
    from leaflight.physics.design import Design

    spectra = ll.simulate(Design.of("canopy").replace(None, rows=20_000, seed=1), bands=nm)
    noise = np.random.default_rng(0).normal(0, 0.002, spectra.values.shape)
    return spectra.replace(
        values=(spectra.values + noise).astype(np.float32), samples=spectra.samples[["lai"]]
    )


def prepare(folder):
    """The models, for both sides, and spectra to fill the cube with."""
    import leaflight as ll

    spectra = canopies(NM)
    for method in ("plsr", "default"):
        model = ll.fit(spectra.take(slice(PLOTS)), "lai", method=method, level="canopy", drop_bands="none")
        model.save(folder / f"{method}.leaflight")
        peers = {"NumPy": {"op": model.op}}
        if method == "plsr":
            line = model.coefficients().to_numpy()
            peers["NumPy"] = {"intercept": float(line[0]), "coefficients": line[1:].astype(np.float32)}
            peers["scikit-learn"] = {"estimator": as_scikit_learn(line, spectra.take(slice(PLOTS)))}
        for name, peer in peers.items():
            (folder / f"{method}+{name}.pickle").write_bytes(pickle.dumps(peer))
    return spectra.values


def write_cube(folder, kind, height, spectra, nm=NM, width=WIDTH, **profile):
    import rasterio
    from rasterio.windows import Window

    path, random = folder / f"cube.{kind}", np.random.default_rng(0)
    layout = (
        {"driver": "GTiff", "bigtiff": "yes"} if kind == "tif" else {"driver": "ENVI", "interleave": kind}
    )
    place = {
        "crs": "EPSG:32632",
        "transform": rasterio.Affine(0.05, 0, 5e5, 0, -0.05, 5.2e6),
        "nodata": -9999,
    }
    shape = {"width": width, "height": height, "count": len(nm), **profile}
    with (
        rasterio.Env(GDAL_CACHEMAX=256 * 2**20),
        rasterio.open(path, "w", dtype="float32", **shape, **layout, **place) as cube,
    ):
        cube.descriptions = [f"{centre:g} nm" for centre in nm]
        for top in range(0, height, 25):
            pixels = spectra[random.integers(len(spectra), size=(min(25, height - top), width))]
            pixels *= random.uniform(0.98, 1.02, (*pixels.shape[:2], 1)).astype(np.float32)
            cube.write(pixels.transpose(2, 0, 1), window=Window(0, top, width, len(pixels)))
    return path


# A small parent, since a child starts with its parent's peak of memory.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"""


def measure(*arguments, repeats=1):
    """Wall and processor seconds of the fastest run, and its peak memory in MB (on Linux)."""
    line = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    runs = (subprocess.run(line, check=True, capture_output=True).stdout for _ in range(repeats))
    return min([float(number) for number in run.split()] for run in runs)


def race(folder, cube, method, pixels):
    import rasterio
    from harness import compare

    ours, theirs, repeats = folder / "ours.tif", folder / "theirs.tif", 2 if method == "plsr" else 1
    line = "map", cube, "--model", folder / f"{method}.leaflight", "-o", ours, "--overwrite"
    seconds, busy, peak = measure("-m", "leaflight", *line, repeats=repeats)
    for model in sorted(folder.glob(f"{method}+*.pickle")):
        peer, peer_busy, _ = measure(__file__, "--script", model, cube, theirs, repeats=repeats)
        with rasterio.open(ours) as first, rasterio.open(theirs) as second:
            np.testing.assert_allclose(first.read(1), second.read(1), atol=2e-3)
        job = f"map {cube.stat().st_size / 1e9:.0f} GB of {cube.suffix[1:]} with {method}"
        compare(job, seconds, model.stem.replace(f"{method}+", "rasterio + "), peer, 2)
        print(f"    processor time {busy:.1f} s against {peer_busy:.1f} s")
    print(f"    {pixels / seconds / 1e6:.2f} million pixels/s in {peak:.0f} MB", flush=True)


def mosaic(megapixels=30.0):
    """Time an index, the default model and the estimate on five bands, beside the quicker NDVI script."""
    import rasterio
    from harness import compare

    import leaflight as ll

    with tempfile.TemporaryDirectory() as name:
        folder, spectra = Path(name), canopies(MOSAIC_NM)
        model, theirs = folder / "lai.leaflight", folder / "theirs.tif"
        ll.fit(spectra.take(slice(PLOTS)), "lai", method="default", level="canopy").save(model)
        height = round(megapixels * 1e6 / MOSAIC_WIDTH)
        image = write_cube(folder, "tif", height, spectra.values, MOSAIC_NM, MOSAIC_WIDTH, tiled=True)
        scripts = {how: [__file__, "--ndvi", how, image, theirs] for how in ("whole", "rows")}
        jobs = {
            "--index NDVI": ["--index", "NDVI"],
            "the default model": ["--model", model],
            "--estimate": ["--estimate"],
        }
        lines = scripts | {
            job: ["-m", "leaflight", "map", image, *choice, "-o", folder / f"{number}.tif", "--overwrite"]
            for number, (job, choice) in enumerate(jobs.items())
        }
        # All take turns, since a machine's speed drifts. The first turn fills the caches.
        turns = [{job: measure(*line) for job, line in lines.items()} for _ in range(7)]
        best = {job: min(turn[job] for turn in turns) for job in lines}
        with rasterio.open(folder / "0.tif") as first, rasterio.open(theirs) as second:
            np.testing.assert_allclose(first.read(1), second.read(1), atol=1e-6)
        peer = min(best[how][0] for how in scripts)
        for job, (seconds, busy, peak) in best.items():
            if job in scripts:
                print(f"the NDVI script, {job}: {seconds:.2f} s")
            else:
                title, target = f"map {megapixels:g} megapixels with {job}", 1 if "index" in job else 0.25
                compare(title, seconds, "rasterio, NDVI alone", peer, target)
            print(f"    processor time {busy:.1f} s, {peak:.0f} MB", flush=True)


def run():
    mosaic()
    cubes()


def cubes(gigabytes=4.0, kinds=("bil",)):
    height = round(gigabytes * 1e9 / (WIDTH * len(NM) * 4))
    with tempfile.TemporaryDirectory() as name:
        spectra = prepare(folder := Path(name))
        for kind in kinds:
            cube = write_cube(folder, kind, height, spectra)
            seconds, busy, _ = measure(__file__, "--script", "read", cube, "", repeats=2)
            print(f"only reading the {kind} with rasterio: {seconds:.1f} s, processor time {busy:.1f} s")
            for method in ("plsr", "default"):
                race(folder, cube, method, height * WIDTH)
            cube.unlink()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--script"]:
        script(*sys.argv[2:])
    elif sys.argv[1:2] == ["--ndvi"]:
        ndvi_script(*sys.argv[2:])
    elif sys.argv[1:2] == ["mosaic"]:
        mosaic(*map(float, sys.argv[2:]))
    else:
        cubes(*map(float, sys.argv[1:2]), **({"kinds": sys.argv[2:]} if sys.argv[2:] else {}))
