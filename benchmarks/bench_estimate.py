"""Estimates with no lab values, on real data, against two look-up tables and ESA's SNAP.

A look-up gives the median of the 100 nearest simulations. SNAP's answers come with the data.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from harness import DATA, compare, seconds
from sklearn.neighbors import NearestNeighbors
from tasks import _task, random_split, tasks

import leaflight as ll
from leaflight.core.metrics import rmse
from leaflight.learners.inversion.estimator import estimator
from leaflight.learners.inversion.simulations import simulate_for_training
from leaflight.physics.design import Design
from leaflight.physics.measurement import band_weights
from leaflight.spectra.traits import trait_values

PLAUSIBLE = {"car": {"of": "cab", "times": {"uniform": [0.1, 0.3]}}, "cm": {"uniform": [0.001, 0.02]}}
SEEDS = (0, 1, 2)
DRONE_LIKE = ("B2", "B3", "B4", "B5", "B8A")
CASTILE = ("canopy/castile_crops_s2.csv.gz", "lai", "canopy", "lai", "sentinel2a")
# No choice was made on these: file, target, level, trait, and the factor that gives the trait's unit.
RESERVE = (
    ("leaf/wu_panama.csv.gz", "lma_g_m2", "leaf", "cm", 1e-4),
    ("leaf/wu_panama.csv.gz", "ewt_cm", "leaf", "cw", 1),
    ("leaf/davidson_forest.csv.gz", "lma_g_m2", "leaf", "cm", 1e-4),
    ("leaf/davidson_forest.csv.gz", "ewt_cm", "leaf", "cw", 1),
    ("leaf/burnett_drought_leaf.csv.gz", "lma_g_m2", "leaf", "cm", 1e-4),
    ("canopy/sparc_barrax_chris.csv.gz", "cab_ug_cm2", "canopy", "cab", 1),
)
NITROGEN = ("ely_crops", "yan_forest", "kumagai_soybean", "arctic_seward", "arctic_barrow2013")
NITROGEN_RESERVE = ("wu_panama", "davidson_forest", "burnett_drought_leaf")


def task(file, target, level, trait, sensor=""):
    return _task(file, target, level, trait, sensor, "", 1)


def looked_up(spectra, table, values):
    search = NearestNeighbors(n_neighbors=100, algorithm="brute").fit(table)
    return np.median(values[search.kneighbors(spectra.astype(np.float32), return_distance=False)], axis=1)


def from_plain_table(case):
    """Look up 20,000 plausible plants from uniform ranges."""
    table = ll.simulate(Design.of(case.level).replace(PLAUSIBLE), bands=case.spectra.bands)
    return looked_up(case.spectra.values, table.values, table.samples[case.trait].to_numpy())


def from_strong_table(case):
    """Look up 96,000 plants with the networks' own distributions, errors of measurement and bands.

    Spectra are compared by their square roots. On all tasks together, that does better than raw, log,
    unit-length, SNV or standardised spectra, and than any of these six without the errors.
    """
    used = estimator(case.spectra.bands, case.level)
    weights = band_weights(used.bands) @ used.inversion.bins
    table = simulate_for_training(case.level, 96_000, weights, {}, np.random.default_rng(0))
    spectra = used.inversion.binned(case.spectra.values[:, used.positions])
    values = trait_values(table.plants, case.level)[case.trait]
    return looked_up(np.sqrt(spectra.clip(0)), np.sqrt(table.seen.clip(0)), values)


def estimated(case, trait=None, angles=True, **options):
    """Value, low and high. A trait that the bands cannot see raises, since a blank is a miss."""
    spectra = case.spectra if angles else case.spectra.replace(samples=case.spectra.samples[[]])
    table = ll.estimate(spectra, case.level, trait=trait or case.trait, **options)
    return table.iloc[:, :3].to_numpy().T


def scored(case, factor=1):
    y, (value, low, high) = factor * case.y, estimated(case)
    splits = [random_split(len(y), 10, seed) for seed in range(50)]
    lines = [np.polyval(np.polyfit(value[known], y[known], 1), value[rest]) for known, rest in splits]
    return {
        "rmse": rmse(y, value),
        "bias": np.mean(value - y),
        "r": np.corrcoef(value, y)[0, 1],
        "cover": np.mean((y >= low) & (y <= high)),
        "width": np.mean(high - low) / rmse(y, value),
        "ten values": np.mean([rmse(y[rest], line) for (_, rest), line in zip(splits, lines, strict=True)]),
    }


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean(axis=0))


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def against_look_up(title, cases, target):
    rows = {}
    for case, factor in cases:
        row = rows[case.name] = scored(case, factor)
        row["over plain"] = row["rmse"] / rmse(factor * case.y, from_plain_table(case))
        row["over strong"] = row["rmse"] / rmse(factor * case.y, from_strong_table(case))
    table = pd.DataFrame(rows).T
    show(title, table)
    print(
        f"Error against the plain table {geometric_mean(table['over plain']):.3f} (target {target}) and the "
        f"strong one {geometric_mean(table['over strong']):.3f}; mean cover "
        f"{table['cover'].mean():.2f} (0.80); mean width {table['width'].mean():.2f} RMSEs (4.5)"
    )


def against_snap(cases):
    snap = pd.read_csv(DATA / "snap_lai.csv", index_col="id")["snap_lai"]
    ways = {f"seed {seed}": {"seed": seed} for seed in SEEDS}
    ways |= {"no batch": {"batch": "none"}, "no angles": {"angles": False}}
    rows = {}
    for case in cases:
        if case.trait == "lai" and case.spectra.samples.index[0] in snap.index:
            theirs = rmse(case.y, snap[case.spectra.samples.index].to_numpy())
            ratios = {name: rmse(case.y, estimated(case, **way)[0]) / theirs for name, way in ways.items()}
            if "wheat" in case.name:
                ratios["as wheat"] = rmse(case.y, estimated(case, crop="wheat")[0]) / theirs
            rows[case.name] = {"SNAP's RMSE": theirs, **ratios}
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = geometric_mean(table)
    show("Sentinel-2 LAI: error against SNAP's (target 0.95)", table)


def over_seeds(cases):
    errors = {
        case.name: [rmse(factor * case.y, estimated(case, seed=seed)[0]) for seed in SEEDS]
        for case, factor in cases
    }
    table = pd.DataFrame(errors, [f"seed {seed}" for seed in SEEDS]).T
    departures = (100 * (table.div(table.mean(axis=1), axis=0) - 1)).abs().max(axis=1)
    show("Each seed's RMSE", table.assign(**{"most % from their mean": departures}))
    print(f"Most {departures.max():.1f}% (target 5%); median {departures.median():.1f}%")


def five_bands(cases):
    rows = {}
    for case in cases:
        if case.trait == "lai" and case.spectra.bands.sensor:
            kept = np.isin(case.spectra.bands.names, DRONE_LIKE)
            rows[case.name] = scored(replace(case, spectra=case.spectra.take_bands(kept)))
    show("LAI from five bands, as a drone camera has them", pd.DataFrame(rows).T)


def nitrogen():
    cases = [task(f"leaf/{name}.csv.gz", "n_g_m2", "leaf", "n_g_m2") for name in NITROGEN + NITROGEN_RESERVE]
    rows = {}
    for case in cases:
        rows[case.name] = scored(case)
        if "n_percent" in case.spectra.samples:
            per_mass = pd.Series(estimated(case)[0] / estimated(case, "cm")[0], case.spectra.samples.index)
            rows[case.name]["r of percent"] = per_mass.corr(case.spectra.samples["n_percent"])
    drone = task("canopy/hyperprop_uav_swir.csv.gz", "cnc_g_m2", "canopy", "cnc")
    show("Nitrogen in g/m²", pd.DataFrame(rows | {drone.name: scored(drone)}).T)


def accuracy():
    shared = [case for case in tasks() if case.in_trait_unit]
    others = [*(case for case in tasks(True) if case.in_trait_unit), task(*CASTILE)]
    against_snap(shared + others)
    five_bands(shared + others)
    against_look_up("The tasks", [(case, 1) for case in shared], 0.72)
    against_look_up("Other targets", [(case, 1) for case in others], 0.82)
    reserve = [(task(*row), factor) for *row, factor in RESERVE]
    against_look_up("The reserve", reserve, 0.82)
    over_seeds([(case, 1) for case in shared + others] + reserve)
    nitrogen()


def speed():
    pixels = ll.simulate(Design.of("canopy").replace(rows=50_000, seed=1), sensor="sentinel2a")
    table = ll.simulate("canopy", sensor="sentinel2a").values
    fitted = estimator(pixels.bands, "canopy")
    search = NearestNeighbors(n_neighbors=100, n_jobs=-1).fit(table)
    ours = seconds(lambda: fitted.for_batch(pixels.values)(pixels.values))
    theirs = seconds(lambda: search.kneighbors(pixels.values), 1)
    compare("50,000 Sentinel-2 pixels, no lab values", ours, "scikit-learn look-up", theirs, 2)


def run():
    accuracy()
    speed()
