import struct
from datetime import datetime

import numpy as np
import pytest
from support.messages import refused_as
from support.scan_files import asd, leaf

import leaflight as ll

NM = np.arange(350.0, 2501, 5)
SUN = 300 + 400 * np.exp(-(((NM - 800) / 500) ** 2))


def counts(reflectance, minute, light=1.0, milliseconds=17, gains=(512, 1024), hour=10):
    """A file in raw mode with no white reference, as each detector would count this light."""
    exposure = np.select([NM <= 1000, NM <= 1800], [milliseconds, 2048 / gains[0]], 2048 / gains[1])
    time = datetime(2025, 5, 14, hour, minute)
    data = bytearray(asd(reflectance, NM, time, referenced=False, reference=light * SUN * exposure))
    data[186] = 0
    struct.pack_into("<I", data, 390, milliseconds)
    struct.pack_into("<HH", data, 436, *gains)
    return bytes(data)


def test_targets_are_divided_by_the_nearest_panel_whatever_the_exposure(save, tmp_path, heard):
    white, first, second = np.ones(len(NM)), leaf(NM), leaf(NM, 0.3)
    save("s.000", counts(white, 0))
    save("s.001", counts(first, 2, milliseconds=68, gains=(128, 256)))
    save("s.002", counts(white, 20, light=0.7))
    save("s.003", counts(second, 21, light=0.7))
    save("s.004", counts(second, 21, hour=15))
    spectra = ll.read(tmp_path)
    np.testing.assert_allclose(spectra.values, [first, second])
    assert spectra.scans["reference_time"].dt.minute.tolist() == [0, 20]
    assert "s.000, s.002" in heard("panel-scans", spectra.notes)[0].text
    assert [notice.fields["files"] for notice in heard("files-skipped", spectra.notes)] == [["s.004"]]


def test_soil_is_read_only_beside_a_named_panel(save):
    soil = 0.1 + 0.3 * (NM - 350) / 2150
    target, white = save("plot.asd", counts(soil, 1)), counts(np.ones(len(NM)), 0)
    np.testing.assert_allclose(ll.read([save("WR_01.asd", white), target]).values, [soil])
    with refused_as("not-reflectance", holds="counts"):
        ll.read([save("other.asd", white), target])


@pytest.mark.parametrize("bright", [leaf(NM) + 0.1, 0.2 + 0.3 * (NM - 350) / 700, leaf(NM)])
def test_a_pale_leaf_or_bright_soil_is_no_panel(save, tmp_path, bright):
    for number, values in enumerate([bright, leaf(NM), leaf(NM, 0.3)]):
        save(f"ref_{number}.asd", counts(values, number))
    with refused_as("not-reflectance", option=None, holds="counts"):
        ll.read(tmp_path)
