"""Each study's headline R² with --quick, over five shuffles of the lab values. It takes about ten minutes."""

import logging
import sys

import numpy as np
from harness import DATA

import leaflight as ll

STUDIES = {
    "wheat-transfer": ("canopy/sparc_barrax_chris", "cab_ug_cm2", {}),
    "wheat-transformer": ("canopy/sparc_barrax_chris", "lai", {"known": {"cab": "cab_ug_cm2"}}),
    "tea-stacking": ("leaf/cedarcreek_pigments", "cab_ug_cm2", {}),
    "paulownia-pls": ("leaf/angers", "cab_ug_cm2", {"by": "species"}),
    "maize-tdsi": ("leaf/kumagai_soybean", "n_g_m2", {}),
}


def run(names=STUDIES):
    logging.getLogger("leaflight").setLevel(logging.ERROR)
    for name in names:
        file, target, options = STUDIES[name]
        spectra, headline, optimistic = ll.read(DATA / f"{file}.csv.gz"), [], []
        for seed in range(5):
            labels = np.random.default_rng(seed).permutation(spectra.samples[target])
            shuffled = spectra.replace(samples=spectra.samples.assign(**{target: labels}))
            done = ll.study(name, shuffled, target, quick=True, **options)
            headline.append(done.scores["r2"][0])
            tables = map(done.table, done.comparisons)
            optimistic.append(max(np.nanmax(table.filter(regex="^(optimistic_)?r2$")) for table in tables))
        print(
            f"{name:<18} headline {np.mean(headline):6.3f} {np.round(headline, 2)}  "
            f"best optimistic {np.mean(optimistic):6.3f}",
            flush=True,
        )


if __name__ == "__main__":
    run(sys.argv[1:] or STUDIES)
