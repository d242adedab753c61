import pandas as pd

import leaflight as ll
from leaflight.core.metrics import r2


def test_the_demo_fits_and_maps_its_own_files(cli, tmp_path):
    result = cli("demo", "-o", tmp_path)
    assert result.status == 0 and "simulated" in result.out and "report.html" in result.out
    assert "simulated" in (tmp_path / "fit" / "report.html").read_text("utf-8")
    assert len(pd.read_csv(tmp_path / "fit" / "predictions.csv")) == 128
    assert pd.read_csv(tmp_path / "fit" / "scores.csv")["r2"][0] > 0.8

    # The outlines, the image and the lab sheet must describe the same plots.
    lab = pd.read_excel(tmp_path / "lab.xlsx", index_col="plot", engine="calamine")
    lab = lab[pd.to_datetime(lab["date"]) == "2025-05-21"]
    plots = pd.read_csv(tmp_path / "map" / "cab_plots.csv", index_col="id")
    assert len(plots) == 32 and r2(lab["cab"], plots["cab"][lab.index]) > 0.7

    # It ends with the trial's answer. In truth the erect cultivar is a tenth greener than the lax one.
    assert "The treatments differed in leaf chlorophyll" in result.out.splitlines()[-1]
    means = (
        pd.read_csv(tmp_path / "trial" / "factor_means.csv").query("date == 'all'").set_index("level")["mean"]
    )
    assert 1.05 < means["erect"] / means["lax"] < 1.17 and means["210"] > means["70"] > means["0"]
    assert pd.read_csv(tmp_path / "trial" / "plots.csv")["measured"].mean() == 0.25

    # The tutorials' sheets must describe the leaves, the places and the plots that they name.
    clipped = ll.read(tmp_path / "leaf_scans.csv", tmp_path / "leaf_lab.xlsx")
    assert clipped.samples["chlorophyll_ug_cm2"].corr(clipped.to_frame()["710"]) < -0.7
    field = ll.read(tmp_path / "field.tif", tmp_path / "field_lab.xlsx", plots=tmp_path / "places.geojson")
    assert field.samples["nitrogen_kg_ha"].corr(ll.indices(field, "NDRE")["NDRE"]) > 0.9
    design = pd.read_csv(tmp_path / "design.csv").pivot(index="row", columns="column", values="plot")
    assert pd.read_csv(tmp_path / "layout.csv", header=None).values.tolist() == design.values.tolist()

    leaves = ll.read(tmp_path / "leaves.csv")
    assert leaves.samples["cab"].corr(leaves.to_frame()["710"]) < -0.7
    assert cli("demo", "-o", tmp_path).code == "output-exists"
