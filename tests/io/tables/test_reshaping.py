"""A sheet in another layout gives what the tidy one gives."""

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight.io.tables.lab_values import lab_values

DAYS = ["2024-05-10", "2024-05-24"]
TIDY = pd.DataFrame({"plot": [1, 2, 3] * 2, "date": np.repeat(DAYS, 3)})
TIDY = TIDY.assign(LAI=np.arange(6) + 0.25, spad=np.arange(6) + 40.5)
SCANS = TIDY[["plot", "date"]].assign(**{"550": 0.1, "800": 0.4})


def assert_tidy(spectra, names=("LAI", "spad")):
    for name in names:
        np.testing.assert_allclose(spectra.samples[name], TIDY[name])


@pytest.mark.parametrize(
    ("trait", "value", "time"),
    [("trait", "value", "timeStamp"), ("observationVariableName", "value", "date"), ("性状", "数值", "日期")],
)
@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_row_per_trait(save, trait, value, time, style):
    long = TIDY.melt(["plot", "date"], var_name=trait, value_name=value).sample(frac=1, random_state=0)
    long = long.assign(person=list("xy") * 6, observationDbId=range(12)).rename(columns={"date": time})
    if time == "timeStamp":
        long[time] += [f" 09:{minute:02d}:00.000+08:00" for minute in range(12)]
    assert_tidy(ll.read(SCANS, save("export.csv", long.to_csv(index=False, **style))))


def test_readings_are_averaged_units_kept_and_a_limit_is_found_in_its_own_row(save):
    text = "plot,trait,value,unit,number\n1,spad,40,,1\n1,spad,43,,2\n1,no3,7,mg/kg,1\n"
    text += "2,SPAD,39,,1\n2,no3,<5,mg/kg,1\n"
    scans = SCANS[:2].drop(columns="date")
    spectra = ll.read(scans, save("export.csv", text))
    assert spectra.samples["spad"].tolist() == [41.5, 39] and spectra.units["no3"] == "mg/kg"
    with refused_as("bad-lab-value", option="missing", choices=("<5",), naming="row 6"):
        lab_values(spectra, "no3")
    np.testing.assert_equal(
        lab_values(ll.read(scans, save("export.csv", text), missing="<5"), "no3"), [7, np.nan]
    )


@pytest.mark.parametrize(
    "heading", ["{:%Y%m%d}", "{:%d.%m.%Y}", "{:%d-%b-%y}", "{:%Y-%m-%d}", "LAI_{:%Y%m%d}", "{:%Y-%m-%d} LAI"]
)
def test_a_column_per_date(save, heading):
    wide = TIDY.pivot(index="plot", columns="date", values="LAI")
    wide.columns = [heading.format(pd.Timestamp(day)) for day in DAYS]
    path = save("LAI.csv", wide.to_csv())
    assert_tidy(ll.read(SCANS, path), ["LAI"])
    assert_tidy(ll.read(path), ["LAI"])
    assert set(wide) < set(ll.read(SCANS, path, every_date=True).samples)


def test_a_table_with_no_bands_is_read_and_refused_only_where_bands_are_needed(cli, save):
    path = save("plots.csv", "Harvest 2024\nplot;red;nir;NDVI\n-;-;-;-\n1;0,05;0,4;0,78\n2;0,06;0,3;0,67\n")
    spectra = ll.read(path, wavelengths="none")
    assert spectra.values.shape == (2, 0) and spectra.samples["NDVI"].tolist() == [0.78, 0.67]
    with pytest.raises(ll.LeaflightError) as refused:
        ll.clean(ll.read(TIDY))
    assert refused.value.code == "no-bands"
    assert cli("read", save("lab.csv", TIDY.to_csv(index=False))).status == 1


@pytest.mark.parametrize(
    "first", [{"plot_no": range(1001, 1221)}, {"Nr": range(200, 420)}, {"N": [150, 200, 250, 300] * 55}]
)
def test_a_first_column_of_plots_or_rates_is_no_axis_of_wavelengths(first):
    assert ll.read(pd.DataFrame({**first, "block": 1, "yield": np.linspace(0.1, 0.9, 220)})).values.shape == (
        220,
        0,
    )


def test_labels_that_numbers_would_merge_stay_as_typed(save):
    spectra = ll.read(save("t.csv", "id,trt,y,550,800\na,1.1,4.5,.1,.4\nb,1.10,4.50,.1,.4\nc,1.2,5,.1,.4\n"))
    assert spectra.samples["trt"].tolist() == ["1.1", "1.10", "1.2"]
    assert lab_values(spectra, "y").tolist() == [4.5, 4.5, 5]


def test_a_pdf_is_called_a_pdf(save):
    with pytest.raises(ll.LeaflightError) as refused:
        ll.read(SCANS, save("results.pdf", b"%PDF-1.7\n\xe2\xe3\xcf\xd3"))
    assert refused.value.code == "not-a-table"


def test_a_code_for_a_missing_reading_is_not_averaged(save):
    text = "id,plot,trait,value\n1,1,spad,40\n2,1,spad,-999\n3,2,spad,39\n4,1,lai,2\n"
    with pytest.raises(ll.LeaflightError) as asked:
        lab_values(ll.read(SCANS[:2].drop(columns="date"), save("export.csv", text)), "spad")
    assert asked.value.choices == ("-999",)


def test_readings_at_two_times_of_a_long_sheet_stay_apart():
    tidy = TIDY.rename(columns={"date": "time"}).replace(dict(zip(DAYS, ["T1", "T2"], strict=True)))
    scans = tidy[["plot", "time"]].assign(**{"550": 0.1, "800": 0.4})
    assert_tidy(ll.read(scans, tidy.melt(["plot", "time"], var_name="trait")))


def test_repeats_that_are_numbered_by_rep_are_averaged_when_the_user_says_so(save):
    """They could also be blocks, in each of which the plots' numbers start again."""
    lab = save("export.csv", "plot,rep,trait,value\n1,1,spad,40\n1,2,spad,43\n2,1,spad,39\n2,2,spad,38\n")
    scans = SCANS[:2].drop(columns="date")
    with pytest.raises(ll.LeaflightError) as asked:
        ll.read(scans, lab)
    assert (asked.value.option, asked.value.choices) == ("average_over", ("rep",))
    spectra = ll.read(scans, lab, average_over="rep")
    assert spectra.samples["spad"].tolist() == [41.5, 38.5] and not spectra.roles.blocks
