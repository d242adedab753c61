import re

import numpy as np
import pandas as pd
import pytest
from support.messages import refused_as

import leaflight as ll
from leaflight._utils.limits import LIMITS
from leaflight._utils.run import Cancelled


@pytest.mark.parametrize(
    ("suffix", "kind"), [("asd", "asd"), ("sig", "sig"), ("sed", "sed"), ("txt", "pairs")]
)
def test_a_cut_off_or_empty_file_among_good_ones_is_skipped_by_name(make, save, tmp_path, suffix, kind):
    good = getattr(make, kind)(make.leaf())
    for number in range(6):
        save(f"s_{number}.{suffix}", good)
    half = len(good) // 2
    bad = {"empty": b"", "torn": good[:half], "short": good[: good.find(b"\n", half) + 1]}
    for name, content in bad.items():
        save(f"{name}.{suffix}", content)
    save("photo.jpg", b"\xff\xd8")
    save("._s_1.asd", b"\0")
    spectra = ll.read(tmp_path)
    assert list(spectra.samples.index) == [f"s_{number}.{suffix}" for number in range(6)]
    assert all(f"{name}.{suffix}" in " ".join(spectra.notes) for name in bad)
    with refused_as("file-empty", naming=f"empty.{suffix}"):
        ll.read([tmp_path / f"s_0.{suffix}", tmp_path / f"empty.{suffix}"])


def test_percent_and_fraction_files_mix_and_a_dark_scan_follows_the_majority(make, save, tmp_path, heard):
    truth = [make.leaf(), make.leaf(), np.full(len(make.nm), 0.005), make.leaf(), make.leaf()]
    for number, (values, scale) in enumerate(zip(truth, (100, 100, 100, 1, 100), strict=True)):
        save(f"{number}.txt", make.pairs(values * scale))
    spectra = ll.read(tmp_path)
    np.testing.assert_allclose(spectra.values, truth, atol=1e-7)
    [judged] = heard("scale-judged", spectra.notes)
    assert re.search(r"3\.txt\D+fraction", judged.text) and "percent" in judged.text


def test_rows_of_one_table_in_two_scales_and_a_stated_scale(make):
    frame = pd.DataFrame([make.leaf(), 100 * make.leaf(), make.leaf()], columns=make.nm)
    np.testing.assert_allclose(ll.read(frame).values, [make.leaf()] * 3)
    assert frame.iloc[1, 0] > 1
    per_mille = pd.DataFrame([1000 * make.leaf()], columns=make.nm)
    with refused_as("scale-unclear", option="scale"):
        ll.read(per_mille)
    np.testing.assert_allclose(ll.read(per_mille, scale=1000).values[0], make.leaf())


def test_other_grids_are_interpolated_and_never_extrapolated(make, save, tmp_path):
    for name, nm in (("a", np.arange(400.5, 900, 1.5)), ("b", np.arange(450, 1001, 2.0))):
        save(f"{name}.txt", make.pairs(nm / 2000, nm))
    frame = ll.read(tmp_path).to_frame()
    assert frame["777"].tolist() == pytest.approx([777 / 2000] * 2)
    assert frame[["420", "950"]].isna().to_numpy().tolist() == [[False, True], [True, False]]


def test_multispectral_tables_are_not_interpolated(save):
    spectra = ll.read(
        [save("a.csv", "id,550,670,800\n1,.1,.05,.4\n"), save("b.csv", "ID,550,720,800\n1,.1,.2,.5\n")]
    )
    np.testing.assert_equal(spectra.values, [[0.1, 0.05, np.nan, 0.4], [0.1, np.nan, 0.2, 0.5]])
    assert (list(spectra.samples.index), spectra.scans["sample"].nunique()) == (["1", "1"], 2)


def test_ids_are_paths_below_the_folder_and_days_stay_apart(scans):
    folder = scans("14.05.2025/s_10.asd", "14.05.2025/s_2.asd", "wheat 3Jun2025/s_2.asd")
    expected = ["14.05.2025/s_2.asd", "14.05.2025/s_10.asd", "wheat 3Jun2025/s_2.asd"]
    for paths in (folder, str(folder / "*" / "*.asd"), sorted(folder.iterdir())):
        spectra = ll.read(paths)
        assert list(spectra.samples.index) == list(spectra.scans["sample"]) == expected
        assert spectra.samples["date"].tolist() == ["2025-05-14", "2025-05-14", "2025-06-03"]


def test_nothing_to_read(tmp_path):
    with refused_as("no-spectra"):
        ll.read(tmp_path)
    with refused_as("no-such-file", naming="absent"):
        ll.read(tmp_path / "absent")


def test_limits(save, make, monkeypatch):
    wide = ",".join(f"{400 + k / 50:g}" for k in range(25_000))
    with refused_as("over-limit", what="bands", count=25_000, limit=20_000):
        ll.read(save("wide.csv", f"id,{wide}\n"))
    nm = 400 + np.arange(25_000) / 50
    with refused_as("over-limit", what="bands", count=25_000):
        ll.read(save("long.txt", make.pairs(make.leaf(nm), nm)))
    monkeypatch.setitem(LIMITS, "scans", 10)
    with refused_as("over-limit", what="scans", count=11):
        ll.read(save("tall.csv", "550,800\n" + "0.1,0.4\n" * 11))


def test_a_dated_folder_with_scans_of_many_days_is_only_a_collection(make, save):
    for day in (1, 20):
        path = save(f"export 2025-09-01/{day}.asd", make.asd(make.leaf(), time=pd.Timestamp(2025, 5, day)))
    assert ll.read(path.parent).samples["date"].tolist() == ["2025-05-01", "2025-05-20"]


def test_earlier_results_among_the_scans_are_not_read_again(scans, save, cli):
    folder = scans("a.asd", "b.asd")
    assert cli("read", folder, "-o", folder / "all.csv").status == 0
    for name in ("model.leaflight", "scores.csv", "predictions.csv"):
        save(f"scans/out/{name}", "id,550,800\nx,0.1,0.5\n")
    assert list(ll.read(folder).samples.index) == ["a.asd", "b.asd"]


def test_absorbance_is_not_passed_off_as_reflectance(make):
    with refused_as("not-reflectance", seems="absorbance"):
        ll.read(pd.DataFrame([np.log10(1 / make.leaf())], columns=make.nm))


def test_a_written_table_keeps_its_satellite(cli, tmp_path):
    cli("simulate", "canopy", "--rows", 5, "--sensor", "sentinel2b", "-o", tmp_path / "s.csv")
    assert ll.read(tmp_path / "s.csv").bands.sensor == "sentinel2b"


def test_reading_a_folder_reports_progress_and_can_be_cancelled(scans):
    folder, seen = scans(*(f"{number}.asd" for number in range(12))), []

    def follow(progress):
        seen.append(progress.done)
        if progress.done == 3:
            run.cancel()

    with ll.Run(on_progress=follow) as run, pytest.raises(Cancelled):
        ll.read(folder)
    assert sorted(set(seen)) == [0, 1, 2, 3]
