"""What a batch of canopies shares, in tables and in maps."""

import numpy as np
import pandas as pd
from support.messages import refused_as

import leaflight as ll
from leaflight.core.metrics import rmse

TRIPLE = ["lai", "lai_low", "lai_high"]


def trial(seed, lai=None):
    """Simulate 48 plots with one soil, one leaf angle and one calibration."""
    random = np.random.default_rng(seed)
    shared = {"ala": random.uniform(45, 68), "psoil": random.random(), "rsoil": random.uniform(0.4, 1.5)}
    own = {"lai": random.uniform(0, 5, 48) if lai is None else lai, "cab": random.uniform(35, 60, 48)}
    plots = ll.simulate(shared | own | {"cm": 0.0045, "cw": 0.018}, sensor="altum")
    values = plots.values * random.lognormal(0, 0.03) + random.normal(0, 0.015)
    return ll.Spectra(values, plots.bands, plots.samples[["lai"]].assign(field=seed))


def together(trials):
    samples = pd.concat([plots.samples for plots in trials], ignore_index=True)
    return ll.Spectra(np.vstack([plots.values for plots in trials]), trials[0].bands, samples)


def error(table):
    return rmse(table["lai_measured"], table["lai"])


def test_sharing_helps_within_trials_and_does_no_harm_across_them():
    fields = together([trial(seed) for seed in range(20)])
    alone, mixed, apart = (ll.estimate(fields, "canopy", batch=batch) for batch in ("none", None, "Field"))
    assert error(apart) < 0.98 * error(alone) and error(mixed) < 1.05 * error(alone)
    np.testing.assert_allclose(apart["lai"][:48], ll.estimate(trial(0), "canopy")["lai"], rtol=1e-4)


def test_the_order_and_strange_rows_do_not_matter_and_a_stored_batch_repeats():
    plots = trial(1)
    table = ll.estimate(plots, "canopy")
    panels = ll.Spectra(np.full((5, 5), 0.99), plots.bands)
    shuffled = ll.estimate(together([plots.take(np.arange(48)[::-1]), panels]), "canopy")
    np.testing.assert_allclose(shuffled[TRIPLE][47::-1], table[TRIPLE], rtol=1e-4, atol=1e-5)
    again = ll.estimate(plots.take([3]), "canopy", batch=table.attrs["batch"])
    np.testing.assert_allclose(again[TRIPLE], table[TRIPLE][3:4], rtol=1e-4)
    assert ll.estimate(plots.take(np.arange(7)), "canopy").attrs["batch"]["summary"] is None
    for changes in ({"estimator": "other"}, {"summary": [1.0, 2.0]}):
        with refused_as("batch-differs"):
            ll.estimate(plots, "canopy", batch=table.attrs["batch"] | changes)


def test_a_pixel_is_the_table_s_estimate(image, mapped, plots, tmp_path):
    pixels = trial(2)
    path = image(pixels.values.reshape(6, 8, 5).astype(np.float32), nm=None)
    options = {
        "wavelengths": ",".join(
            f"{c:g}/{w:g}" for c, w in zip(pixels.wavelengths, pixels.bands.widths, strict=True)
        )
    }
    layers = mapped(path, None, block_size=10, **options)[:3].reshape(3, -1).T
    corner = ll.read(path, plots=plots([(0, 0, 1, 1), (1, 0, 2, 1)], plot=["A", "B"]), **options)
    pixels = pixels.replace(wavelengths=corner.bands)
    stored = (tmp_path / "out" / "map.tif").rename(tmp_path / "first.tif")
    for table in (
        ll.estimate(pixels, "canopy"),
        ll.estimate(corner, "canopy"),
        ll.estimate(pixels.take([0, 1]), "canopy", batch=stored),
    ):
        np.testing.assert_allclose(table[TRIPLE], layers[: len(table)], rtol=1e-4, atol=1e-5)
    tile = image(pixels.values[:16].reshape(2, 8, 5).astype(np.float32), "tile.tif", nm=None)
    np.testing.assert_allclose(
        mapped(tile, None, batch=stored, **options)[0].ravel(), layers[:16, 0], rtol=1e-4
    )
    with refused_as("no-batch"):
        ll.estimate(pixels, "canopy", batch=path)
    with refused_as("trait-unseen", naming="trait='ccc'"):
        mapped(path, None, trait="Nitrogen", **options)
