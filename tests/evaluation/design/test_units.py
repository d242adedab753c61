"""Campaigns in different units are asked about; growth is not."""

import numpy as np
import pandas as pd
import pytest
from support.layouts import Layout, simulated
from support.messages import refused_as

import leaflight as ll
from leaflight.model.training_set import prepare


def two_campaigns(factor):
    """Simulated leaves, of which those of 2016 come from a brighter instrument and are in another unit."""
    spectra, leaf = simulated(Layout(80, 1, "nothing"), 0)
    later = leaf >= 50
    table = spectra.samples.assign(Jahrgang=2015 + later, true=spectra.column("y"))
    table["y"] *= np.where(later, factor, 1)
    return ll.Spectra(spectra.values + 0.02 * later[:, None], spectra.bands, table)


def question(spectra):
    with refused_as("units-differ", option="units") as error:
        prepare(spectra, "y")
    return error.value


@pytest.mark.parametrize("factor", [10, 0.1, 1000, 4.43])
def test_the_question_offers_a_conversion_that_works(factor):
    spectra = two_campaigns(factor)
    conversion, same = question(spectra).choices
    ratio = prepare(spectra, "y", units=conversion).data.y / spectra.column("true").to_numpy()
    assert conversion.startswith("Jahrgang=") and ratio == pytest.approx(ratio[0], rel=0.1)
    assert (prepare(spectra, "y", units=same).data.y == spectra.column("y")).all()


def test_campaigns_that_only_their_files_or_nothing_tell_apart(tmp_path):
    table = two_campaigns(10).to_frame(samples=True).drop(columns="true")
    for year, rows in table.groupby("Jahrgang"):
        rows.drop(columns="Jahrgang").to_csv(tmp_path / f"{year}.csv")
    spectra = ll.read(sorted(tmp_path.iterdir()))
    assert (conversion := question(spectra).choices[0]) == "source file=2016.csv*0.1"
    assert prepare(spectra, "y", units=conversion).data.y.max() < 100
    assert question(ll.read(table.drop(columns="Jahrgang"))).choices[0].startswith("y>")


@pytest.mark.parametrize("means", [(0.2, 4), (0.2, 0.6, 2, 4), (0.3, 2.5, 3.5, 6)])
@pytest.mark.parametrize("bands", [np.arange(400, 1001, 10), "mavic3m"], ids=["field", "drone"])
def test_twentyfold_growth_is_no_cause_to_ask(means, bands):
    rng, visit = np.random.default_rng(0), np.repeat(np.arange(len(means)), 20)
    plants = pd.DataFrame({"lai": np.take(means, visit) * rng.uniform(0.7, 1.3, len(visit))})
    spectra = ll.simulate(plants.assign(cab=rng.uniform(30, 55, len(visit))), "canopy").resample(bands)
    table = pd.DataFrame({"y": plants["lai"], "visit": visit})
    assert prepare(ll.Spectra(spectra.values, spectra.bands, table), "y").data.y.max() > 4


@pytest.mark.parametrize(
    ("factors", "asks"), [((1, 1, 10, 10), True), ((1, 4.4, 1, 1), True), ((1, 1, 4, 4), False)]
)
def test_a_small_factor_is_cause_to_ask_only_about_one_label(factors, asks):
    spectra, leaf = simulated(Layout(80, 1, "nothing"), 0)
    table = spectra.samples.assign(date=[f"2025-0{4 + visit}-14" for visit in leaf % 4])
    spectra = spectra.replace(samples=table.assign(y=table["y"] * np.take(factors, leaf % 4)))
    if asks:
        assert question(spectra).choices[0].startswith("date=")
    else:
        assert (prepare(spectra, "y").data.y == spectra.column("y")).all()


@pytest.mark.parametrize("units", ["tenfold", "Jahrgang=2016*0", "Jahrgang=1999*10", "Jahrgang=2016*"])
def test_an_answer_that_makes_no_sense_is_refused(units):
    with pytest.raises(ll.LeaflightError) as error:
        prepare(two_campaigns(10), "y", units=units)
    assert error.value.option == "units"


@pytest.mark.parametrize(("factor", "slipped"), [(10, 4), (0.1, 12), (1000, 3)])
def test_values_mixed_among_the_rest_in_another_unit_are_asked_about(factor, slipped):
    random = np.random.default_rng(slipped)
    cab = random.uniform(10, 75, 50)
    leaves = ll.simulate({"cab": cab, "n": random.uniform(1.2, 2, 50)}, level="leaf", bands="400:900:25")
    typed = cab * np.where(np.arange(50) % 40 < slipped, factor, 1)
    leaves = leaves.replace(samples=pd.DataFrame({"chl": typed, "right": cab}))
    old, new = leaves.take(np.arange(40)), leaves.take(np.arange(40, 50))
    with pytest.raises(ll.LeaflightError) as asked:
        prepare(old, "chl", level="leaf")
    np.testing.assert_allclose(
        prepare(old, "chl", level="leaf", units=asked.value.choices[0]).data.y, cab[:40]
    )
    if slipped < 10:
        model = ll.fit(old, "right", method="plsr", level="leaf")
        with pytest.raises(ll.LeaflightError) as asked:
            ll.update(model, new, "chl")
        assert ll.update(model, new, "chl", units=asked.value.choices[0]).scores["rmse"][0] < 5
