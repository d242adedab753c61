"""Sheets as people keep them give the answer of a tidy one, or a refusal that names the cause."""

import numpy as np
import pandas as pd
import pytest

import leaflight as ll


def with_sub_samples(sheet):
    return pd.concat([sheet.assign(y=sheet["y"] + step) for step in (-1, 0, 1)])


def on_first_rows(sheet):
    return sheet.assign(date=sheet["date"].mask(sheet["date"].duplicated()))


UNTIDY = {
    "shuffled": lambda sheet: sheet.sample(frac=1, random_state=0),
    "sub-samples": with_sub_samples,
    "plots numbered anew in each block": lambda sheet: sheet.assign(plot=sheet["plot"] % 100),
    "no plots": lambda sheet: sheet.drop(columns="plot"),
    "rates as text": lambda sheet: sheet.assign(
        rate=[f" {r}.0" if k % 5 == 1 else str(r) for k, r in enumerate(sheet["rate"])]
    ),
    "blocks in any case": lambda sheet: sheet.assign(
        block=[f"b {b}" if k % 7 else f"B{b}" for k, b in enumerate(sheet["block"])]
    ),
    "German dates": lambda sheet: sheet.assign(date=pd.to_datetime(sheet["date"]).dt.strftime("%d.%m.%Y")),
    "rates on the first date only": lambda sheet: sheet.assign(rate=sheet["rate"][:16]),
    "dates on their first rows only": on_first_rows,
    "a border plot": lambda sheet: pd.concat([sheet, pd.DataFrame({"plot": [999], "date": "2025-05-01"})]),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_sheet_gives_the_same_answer(scanned, sheet, name):
    tidy, untidy = (
        ll.trial(scanned(table), "y", "rate", block="block") for table in (sheet, UNTIDY[name](sheet))
    )
    pd.testing.assert_frame_equal(untidy.contrasts, tidy.contrasts)


@pytest.mark.parametrize("where", ["unit", "id"])
def test_leaves_are_not_replicates_whatever_their_plots_are_called(scanned, sheet, where):
    day = sheet[:16].drop(columns="block")
    leaves = scanned(with_sub_samples(day))
    table = leaves.samples.rename(columns={"plot": "unit"})
    if where == "id":
        table.index = [f"{plot}_{row // 16}" for row, plot in enumerate(table.pop("unit"))]
    found = ll.trial(ll.Spectra(leaves.values, leaves.bands, table), "y", "rate")
    pd.testing.assert_frame_equal(found.contrasts, ll.trial(scanned(day), "y", "rate").contrasts)


def test_levels_that_differ_only_in_case(scanned, sheet):
    slips = [f"n{rate}" if row == 5 else f"N{rate}" for row, rate in enumerate(sheet["rate"])]
    result = ll.trial(scanned(sheet.assign(rate=slips)), "y", "Rate", block="block", control="n 0")
    assert result.means["rate"][:4].tolist() == ["N0", "N60", "N120", "N180"] and result.control == "N0"
    genotypes = sheet["rate"].map({0: "AA", 60: "Aa", 120: "aa", 180: "BB"})
    assert (
        ll.trial(scanned(sheet.assign(rate=genotypes)), "y", "rate", block="block").means["rate"].nunique()
        == 4
    )


def test_a_design_that_came_with_the_lab_values_is_not_carried_down(scanned, sheet):
    sheet.loc[sheet.index % 3 > 0, ["rate", "block", "y"]] = np.nan
    plots = ll.trial(scanned(sheet), "y", "rate", block="block").plots
    assert (
        len(plots) == 48 and (plots["rate"].astype(int) == (plots["plot"].astype(int) % 100 - 1) * 60).all()
    )


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        (lambda sheet: with_sub_samples(sheet.query("block == 1")), {"block": None}, "unreplicated"),
        (lambda sheet: sheet.assign(rate=sheet["block"]), {}, "confounded"),
        (lambda sheet: sheet.assign(dose=sheet["rate"] / 2), {"factors": "rate,dose"}, "confounded"),
        (
            lambda sheet: sheet.assign(
                rate=sheet["rate"] + 500 * (sheet["block"] > 2), farm=sheet["block"] > 2
            ),
            {"site": "farm"},
            "confounded",
        ),
        (lambda sheet: sheet.assign(rate=0), {}, "one-level"),
        (lambda sheet: sheet.assign(rate=[60, *sheet["rate"][1:]]), {}, "plot-with-two-treatments"),
        (lambda sheet: pd.concat([sheet.assign(site="a"), sheet.assign(site="b")]), {}, "several-trials"),
        (lambda sheet: sheet.assign(y=sheet["y"][:3]), {}, "too-few-samples"),
        (lambda sheet: sheet.assign(y=np.nan), {}, "no-lab-values"),
        (lambda sheet: sheet, {"control": "none"}, "unknown-name"),
        (lambda sheet: sheet, {"factors": []}, "factors-needed"),
        (lambda sheet: sheet, {"main_plot": "water"}, "unknown-name"),
        (lambda sheet: sheet, {"strips": "rate"}, "bad-option"),
        (
            lambda sheet: sheet.assign(rate=sheet["rate"].map("N{}".format)),
            {"response": "quadratic"},
            "no-amounts",
        ),
        (
            lambda sheet: sheet.drop(columns="block"),
            {"block": None, "main_plot": "rate"},
            "split-plot-unclear",
        ),
        (lambda sheet: sheet.drop(columns="y"), {}, "unknown-name"),
    ],
)
def test_refusals(scanned, sheet, change, options, code):
    with pytest.raises(ll.LeaflightError) as refusal:
        ll.trial(scanned(change(sheet)), "y", **{"factors": "rate", "block": "block"} | options)
    assert refusal.value.code == code


def test_a_value_that_a_plot_has_once_is_analysed_once(scanned, sheet):
    sheet["y"] = sheet.groupby("plot")["y"].transform("first")
    result = ll.trial(scanned(sheet), "y", "rate", block="block")
    assert set(result.means["date"]) == {"all"} and result.anova["df"].iloc[-1] == 9


def test_a_date_with_one_block_is_left_out_but_keeps_its_plots(scanned, sheet, heard):
    result = ll.trial(scanned(sheet[:36]), "y", "rate", block="block")
    assert (
        list(result.means["date"].unique()) == ["2025-05-01", "2025-05-20", "all"] and len(result.plots) == 36
    )
    assert "2025-06-10" in heard("date-left-out", result.notes)[0].text


def test_a_factor_may_have_a_comma_in_its_name(scanned, sheet):
    scans = scanned(sheet.rename(columns={"rate": "N, kg/ha"}))
    assert "N, kg/ha" in ll.trial(scans, "y", "N, kg/ha", block="block").means
    assert len(ll.suggest(scans, per="date,N, kg/ha")) == 12


@pytest.mark.parametrize("slips", [{}, {18: 350}, {18: 350, 21: 350}, {17: 3.5, 18: 350, 27: 3600}])
def test_every_slipped_decimal_point_is_pointed_out(plain, sheet, heard, slips):
    sheet.loc[list(slips), "y"] = list(slips.values())
    ll.trial(plain(sheet), "y", "rate", block="block")
    named = [plot for notice in heard("value-far-out") for plot in notice.fields["plots"]]
    assert named == sheet["plot"][list(slips)].astype(str).tolist()


def test_a_whole_treatment_that_is_far_out_is_no_slip(plain, sheet, heard):
    ll.trial(plain(sheet.assign(y=sheet["y"] + 300 * (sheet["rate"] == 0))), "y", "rate", block="block")
    assert not heard("value-far-out")


@pytest.mark.parametrize("late", ["block > 2", "plot > 302"])
def test_a_sampling_that_took_two_days_is_one(plain, sheet, late):
    next_day = (pd.to_datetime(sheet["date"]) + pd.Timedelta(days=1)).dt.strftime("%Y-%m-%d")
    slow = sheet.assign(date=sheet["date"].mask(sheet.eval(late), next_day))
    for rows in (slice(16), slice(None)):
        one, two = (ll.trial(plain(table[rows]), "y", "rate", block="block") for table in (sheet, slow))
        pd.testing.assert_frame_equal(two.anova, one.anova)


def test_a_factor_may_be_called_date(plain, sheet):
    table = sheet[:16].drop(columns="date").rename(columns={"rate": "date"})
    result = ll.trial(plain(table), "y", "date", block="block")
    assert result.means["date_level"].tolist() == ["0", "60", "120", "180"] and "date" in set(
        result.anova["source"]
    )


@pytest.mark.parametrize("typed", ["44.834", "44.83", "45", 44.834])
def test_levels_are_rounded_for_a_reader_and_found_as_they_are_shown(plain, sheet, typed):
    table = sheet.assign(rate=sheet["rate"].map({0: 44.834, 60: 156.92, 120: 246.59, 180: 336.25}))
    result = ll.trial(plain(table), "y", "rate", block="block", control=typed, factor_unit="kg/ha")
    assert result.control == "45" and set(result.contrasts["b"]) == {"44.834"}
    assert "336 kg/ha" in result.summary and "44.834" not in result.summary
    assert result.main_table["rate"][:4].tolist() == ["45", "157", "247", "336"]


def test_a_treatment_or_site_that_was_lost_whole_is_left_out(plain, crossed):
    table = crossed(site=3, block=3, a=4)
    lost = plain(table.assign(y=table["y"].where((table["a"] > 0) & (table["site"] > 0))))
    found, expected = (
        ll.trial(rows, "y", "a", block="block", site="site")
        for rows in (lost, plain(table.query("a * site > 0")))
    )
    assert found.summary == expected.summary
    with pytest.raises(ll.LeaflightError) as refusal:
        ll.trial(lost, "y", "a", block="block", site="site", control=0)
    assert refusal.value.option == "control"


def test_checks_that_repeat_in_a_block_are_plots_of_their_own(plain, crossed):
    table = crossed(block=3, entry=7).assign(entry=lambda rows: rows["entry"].map(dict(enumerate("abcdeee"))))
    assert ll.trial(plain(table), "y", "entry", block="block").anova["df"].iloc[-1] == 14
