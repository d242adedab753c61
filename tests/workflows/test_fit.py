import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from support.messages import mentions, refused_as

import leaflight as ll
from leaflight.learners.linear import PLSR


def with_columns(spectra, **columns):
    return spectra.replace(samples=spectra.samples.assign(**columns))


def test_out_of_fold_predictions_equal_scikit_learns(trial):
    model = ll.fit(trial, "cab", method="plsr(n_components=4)", group="date")
    expected = cross_val_predict(
        PLSRegression(4, scale=False),
        trial.values,
        trial.column("cab"),
        groups=trial.column("date"),
        cv=LeaveOneGroupOut(),
    )
    assert model.evidence.predictions["cab"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("method", ["plsr", "savgol+d1+ridge"])
def test_coefficients_reproduce_predictions(trial, method):
    model = ll.fit(trial, "cab", method=method, covariates="year")
    intercept, *weights = model.coefficients()
    inputs = np.column_stack([trial.values, trial.column("year")])
    assert intercept + inputs @ weights == pytest.approx(model.predict(trial)["cab"].to_numpy())


def test_bands_are_matched_by_wavelength_and_a_missing_range_is_named(trial):
    model = ll.fit(trial.take_bands(slice(5, 50)), "cab", method="plsr")
    assert model.predict(trial)["cab"].equals(model.predict(trial.take_bands(slice(5, None)))["cab"])
    with refused_as("bands-missing", naming="800–890 nm"):
        model.predict(trial.take_bands(slice(40)))


def test_a_test_set_is_kept_out_of_everything(trial):
    model = ll.fit(trial, "cab", method="plsr", test="year=2025")
    earlier = ll.fit(trial.take(slice(60)), "cab", method="plsr")
    assert model.predict(trial).equals(earlier.predict(trial))
    assert model.scores["rmse"][0] == pytest.approx(earlier.score(trial.take(slice(60, None)))["rmse"])
    assert model.scores["n"][0] == 60 and "year=2025" in model.verdict.detail
    assert model.scores.set_index("method").loc["date mean", "rank_within"] == 0


def test_a_copy_of_a_test_spectrum_is_not_trained_on_and_that_is_said(trial, heard):
    twin = trial.replace(values=trial.values[[100, *range(1, 120)]])
    record = ll.fit(twin, "cab", method="plsr", test="year=2025").record
    assert record["samples"] == 59 and mentions(heard("twins-left-out", record["notes"])[0].text, "0")


def test_a_covariate_explains_what_spectra_cannot(trial):
    stage = np.random.default_rng(0).choice(["early", "late"], len(trial))
    spectra = with_columns(trial, kind=stage, y=trial.column("cab") + 40 * (stage == "late"))
    model = ll.fit(spectra, "y", method="snv+plsr", covariates="kind")
    assert model.scores["r2"][0] > 0.9 > 0.4 > ll.fit(spectra, "y", method="snv+plsr").scores["r2"][0]
    with refused_as("covariate-missing", naming="'kind'"):
        model.predict(trial)
    assert model.predict(with_columns(trial, kind="unheard of"))["y"].isna().all()


def test_intervals_stop_at_zero_only_for_a_quantity_that_does(trial):
    shifted = with_columns(
        trial, positive=trial.column("lai") - trial.column("lai").min(), signed=trial.column("lai") - 2
    )
    models = ll.fit(shifted, ["positive", "signed"], method="plsr")
    table = models["positive"].predict(trial)
    reach = table["positive_high"] - table["positive"]
    assert np.allclose(table["positive_low"], np.maximum(table["positive"] - reach, 0))
    assert models["positive"].apply(models["positive"].evidence.training.data.X, 10).low.max() == 0
    assert models["signed"].predict(trial)["signed_low"].min() < -1


def test_a_new_date_widens_the_interval_and_an_untested_season_is_said(trial, heard):
    model = ll.fit(trial.take(slice(60)), "lai", method="plsr")
    known, later = model.predict(trial.take([45])), model.predict(trial.take([105]))
    assert (later["lai_high"] - later["lai"]).item() > (known["lai_high"] - known["lai"]).item()
    assert known["interval_tested"].item() and not later["interval_tested"].item()
    assert "2025" in heard("intervals-untested")[-1].text


def test_update_removes_a_new_seasons_bias_and_is_scored_on_unused_samples(trial, tmp_path):
    model = ll.fit(trial.take(slice(60)), "cab", method="plsr")
    season = with_columns(trial, cab=1.2 * trial.column("cab") + 8).take(slice(60, None))
    given = np.arange(60) % 6 == 0
    updated = ll.update(model, season.take(given))
    updated.save(tmp_path / "m")
    assert (
        ll.load(tmp_path / "m").score(season.take(~given))["rmse"]
        < 0.4 * model.score(season.take(~given))["rmse"]
    )
    without_first = ll.update(model, season.take(given).take(slice(1, None))).predict(season.take([0]))
    assert updated.evidence.predictions["cab"].iloc[0] == pytest.approx(without_first["cab"].item())


def test_update_learns_a_change_of_unit(trial):
    model = ll.fit(trial.take(slice(60)), "cab", method="plsr")
    season = with_columns(trial, mg_cm2=trial.column("cab") / 1000).take(slice(60, None))
    figures = ll.update(model, season.take(slice(None, None, 5)), "mg_cm2").score(season)
    assert figures["r2"] > 0.8


@pytest.mark.parametrize(
    ("rows", "target", "options", "refusal"),
    [
        (slice(None), "cabb", {}, refused_as("unknown-name", nearest="cab")),
        (slice(5), "cab", {}, refused_as("too-few-samples", naming="5")),
        (slice(20), "year", {}, refused_as("constant-target")),
        (slice(20), "cab", {"group": "year"}, refused_as("too-few-groups", option="group")),
        (slice(None), "cab", {"test": "year=1999"}, refused_as("bad-test-set", naming="1999")),
        (slice(None), "cab", {"covariates": "cab"}, refused_as("covariate-is-target")),
        (slice(None), "cab", {"method": "d1"}, refused_as("no-learner")),
        (slice(None), "cab", {"method": "d1+plrs"}, refused_as("unknown-name", nearest="plsr")),
        (slice(None), "cab", {"method": "plsr(k=3)"}, refused_as("unknown-setting", naming="k")),
        (slice(None), "cab", {"method": "plsr(folds='a')"}, refused_as("bad-setting", setting="folds")),
        (slice(None), "cab", {"method": "plsr(folds=open('x'))"}, refused_as("bad-method")),
        (slice(None), "cab", {"level": "tree"}, refused_as("unknown-name", name="tree")),
        (slice(None), "cab", {"drop_bands": "0-3000"}, refused_as("no-bands-left")),
    ],
)
def test_mistakes_are_named(trial, rows, target, options, refusal):
    with refusal:
        ll.fit(trial.take(rows), target, **options)


def test_one_id_with_two_lab_values_is_refused(trial):
    spectra = ll.Spectra(
        trial.values, trial.bands, trial.samples[["cab"]].set_axis(pd.Index(trial.column("plot")))
    )
    with refused_as("id-with-two-values", naming=["cab", "P0"]):
        ll.fit(spectra, "cab")


def test_a_table_in_place_of_spectra_is_refused_and_a_year_may_be_the_target(trial):
    model = ll.fit(trial.replace(samples=trial.samples.rename(columns={"lai": "2019"})), 2019, method="plsr")
    for call in (model.predict, model.score, lambda table: ll.update(model, table)):
        with refused_as("not-spectra", naming="ll.read"):
            call(trial.to_frame(samples=True))


def test_estimators_of_one_class_are_compared_apart_and_only_candidates_are_counted(trial):
    model = ll.fit(trial.take(slice(40)), "cab", compare=[PLSR(1), PLSR(2)], folds=3)
    errors = model.scores.set_index("method")["rmse"]
    assert errors[["plsr(n_components=1)", "plsr(n_components=2)", "plsr"]].nunique() == 3
    assert errors.index[0].startswith("best of 4:")


def test_an_older_column_of_measurements_does_not_stand_in_for_the_lab_values(trial):
    model = ll.fit(trial.take(slice(40)), "cab", method="plsr")
    assert model.score(with_columns(trial, cab_measured=5.0)).equals(model.score(trial))


def test_replicates_that_differ_in_a_covariate_are_refused(trial):
    scans = with_columns(trial.take([0, *range(20)]), kind=["a", "b", "b"] * 7)
    with refused_as("covariate-differs", naming=["0", "'kind'"]):
        ll.fit(scans, "cab", method="plsr", covariates="kind")
