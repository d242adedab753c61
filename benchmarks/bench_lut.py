"""Matching 10,000 spectra against the 85,680 × 501 table, beside scikit-learn's brute-force search."""

import numpy as np
from harness import compare, seconds
from sklearn.neighbors import NearestNeighbors

import leaflight as ll
from leaflight.physics.design import Design
from leaflight.physics.lookup import nearest


def _case(name, table, spectra, k):
    found = {}
    ours = seconds(lambda: found.update(ours=nearest(table, spectra, k)[0]), 2)
    brute = NearestNeighbors(n_neighbors=k, algorithm="brute", n_jobs=-1)
    theirs = seconds(lambda: found.update(theirs=brute.fit(table).kneighbors(spectra)[0]), 1)
    compare(f"{name}, best {k}", ours, "scikit-learn brute force", theirs, 3)
    difference = np.abs(found["ours"] * np.sqrt(table.shape[1]) - found["theirs"]).max()
    print(f"  largest difference in Euclidean distance {difference:.1e} (target 1e-5)")


def run():
    design = Design.of("wheat-transfer")
    table = ll.simulate(design).values
    noise = {"additive": 0.005, "gain": 0.05}
    near = design.replace(
        {"cab": {"uniform": [15, 95]}, "lai": {"uniform": [1, 7]}}, rows=10_000, noise=noise
    )
    far = Design.of("canopy").replace(rows=10_000, noise=noise)
    for name, source, k in [
        ("noisy wheat", near, 1),
        ("noisy wheat", near, 100),
        ("any noisy canopy", far, 1),
    ]:
        _case(f"10,000 × 85,680 × 501, {name}", table, ll.simulate(source, bands=design.bands).values, k)
