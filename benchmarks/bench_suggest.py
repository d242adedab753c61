"""The error from 25 suggested samples, against 25 random ones and Kennard and Stone's.

A third of each task is held out, the samples are chosen from the rest, and the default method learns them.
With ten seeds the overall figure is uncertain by about 0.01, so thirty are the default.
"""

import argparse
import logging

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import gmean
from tasks import random_split, tasks

import leaflight as ll
from leaflight.core.metrics import rmse

COUNT = 25
RANDOM_DRAWS = 3


def kennard_stone(X, count):
    """The two rows furthest apart, then each time the row furthest from those chosen."""
    apart = cdist(X, X)
    chosen = list(np.unravel_index(apart.argmax(), apart.shape))
    while len(chosen) < count:
        chosen.append(apart[:, chosen].min(axis=1).argmax())
    return chosen


def errors(task, seed):
    """The RMSE after suggested, Kennard–Stone and random samples."""
    data = task.data
    test, pool = random_split(len(data), len(data) // 3, seed)
    unlabelled = ll.Spectra(data.X[pool], task.spectra.bands)
    suggested = ll.suggest(unlabelled, COUNT, level=task.level, drop_bands="none").index.astype(int)
    random = np.random.default_rng([seed, 1])
    draws = [random.permutation(len(pool))[:COUNT] for _ in range(RANDOM_DRAWS)]
    parts = [data.take(pool[rows]) for rows in (suggested, kennard_stone(data.X[pool], COUNT), *draws)]
    found = [rmse(data.y[test], fit.predict(data.X[test])) for fit in ll.TraitRegressor().learn_many(parts)]
    return *found[:2], np.mean(found[2:])


def run(seeds=30, reserve=False):
    logging.disable(logging.WARNING)
    print(f"{'RMSE over that of random samples':<44} suggested  Kennard–Stone")
    ratios = []
    for task in tasks(reserve):
        *chosen, random = np.mean([errors(task, seed) for seed in range(seeds)], axis=0)
        ratios.append(np.array(chosen) / random)
        print(f"{task.name:<44} {ratios[-1][0]:9.3f} {ratios[-1][1]:14.3f}", flush=True)
    ours, theirs = gmean(ratios)
    verdict = "met" if ours <= min(0.92, theirs) else "MISSED"
    print(f"{'all':<44} {ours:9.3f} {theirs:14.3f}  target 0.92 and no more than theirs {verdict}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--reserve", action="store_true", help="the tables and targets outside tasks.csv")
    run(**vars(parser.parse_args()))
