"""Which layers of an image are reflectance bands and at which wavelengths."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.geo.images.blocks import class_layer_kind
from leaflight.geo.images.products import LANDSAT_SCALE
from leaflight.geo.images.reading.metadata import ImageMetadata, leading_number
from leaflight.geo.images.reading.orders import NO_BAND, bands_in_layers, choose_order, positions_in
from leaflight.io.band_lists import BandList, band_list, band_list_in_nm
from leaflight.io.common_axis import sensor_bands
from leaflight.io.file_scans import UnreadableError, rising_axis
from leaflight.spectra.bands import Bands, describe, spacing
from leaflight.spectra.sensors import CAMERAS, SENSORS, band_key, sensor_name

_PICTURE = ("red", "green", "blue")
_NUMBER = r"(\d+(?:[.,]\d+)?)"
_WITH_UNIT = rf"{_NUMBER}[\s_]*(nm|nanomet\w+|[µμu]m|micro\w+)(?![a-z])"
_BARE_NUMBER = rf"(?:^[rx]?_?|\(|wl_?|wavelength\W*)\s*{_NUMBER}\s*(?:\)|$)"
_SATELLITE_BAND = r"(?<![a-z0-9])(?<!st_)b\d\d?a?(?![a-z0-9])"  # as in T32TMT_B04_10m
_FEW_BANDS, _WIDEST_FILTER_NM = 16, 40  # a camera's few filters are narrower than the gaps between them
_PANCHROMATIC_NM = 300  # no band is wider
_EARLY_LANDSAT = "485/70,560/80,660/60,830/140,1650/200,2215/270"  # the nominal bands 1–5 and 7 of TM
_FIRST_DAY_OF_2C = "2024-12-01"  # its first products are of that month
# About where the bands lie that catalogues of satellite images call by these names.
_COMMON_NM = {
    "coastal": 443,
    "blue": 485,
    "green": 560,
    "red": 660,
    "rededge1": 705,
    "rededge2": 740,
    "rededge3": 783,
    "nir": 842,
    "nir08": 865,
    "nir09": 945,
    "swir1": 1610,
    "swir16": 1610,
    "swir2": 2195,
    "swir22": 2195,
}


class BandLayers(NamedTuple):
    """An image's bands in rising order, and the layer of each, counted from 0."""

    bands: Bands
    positions: Array


def find_layers(
    image: ImageMetadata,
    sample: Array,
    sensor: str | None,
    wavelengths: Any,
    notes: list[str],
    in_order: bool = True,
) -> BandLayers:
    """Find the usable bands. ``sample`` is pixels × layers, NaN where there is no value.

    Unless they must be ``in_order``, layers that have no names are not matched to their bands.
    """
    listed = _from_file(image) if wavelengths is None else _from_user(image, wavelengths)
    if listed is None and image.product and image.product.scale == LANDSAT_SCALE and not image.product.sensor:
        raise LeaflightError(
            f"{image.path} is from Landsat 4, 5 or 7, whose bands differ from those of Landsat 8 and 9. "
            f"List them with {option('wavelengths', _EARLY_LANDSAT)}.",
            code="bands-unknown",
            option="wavelengths",
        )
    names = image.names if listed is None else listed.names
    sensor = _sensor(image, names, sensor and sensor_name(sensor), notes)
    if listed is None or np.isnan(listed.centres).all():
        if sensor is None:
            raise _unknown_bands(image, names)
        known = _sensor_band_names(sensor, names)
        nameless = [at for at in data_layers(image) if not names[at].strip() or not any(known)]
        if wavelengths is None and nameless and (not any(known) or sensor in CAMERAS):
            found = _unnamed_layers(image, sample, sensor, known, notes, in_order)
            if found is not None:
                return found
        if not any(known):
            raise _no_band_named(image, sensor)
        bands = Bands.of_sensor(sensor)
        by_name = dict(zip(bands.names or (), bands.centres, strict=True))
        centres = np.array([by_name.get(name, np.nan) for name in known])
        listed = BandList(centres, np.full(len(centres), np.nan), names)
    centres = np.where(listed.widths > _PANCHROMATIC_NM, np.nan, listed.centres)
    centres[[bool(re.match(r"pan(chro\w*)?\b", name, re.IGNORECASE)) for name in names]] = np.nan
    others = [image.names[at] or f"layer {at + 1}" for at in data_layers(image) if np.isnan(centres[at])]
    if others:
        notice(f"Left out {listing(others)}: not a reflectance band.", notes, weight="record")
    positions = _usable(image, centres, sample, notes)
    bands = sensor_bands(centres[positions], sensor, notes)
    if bands.widths is None:
        bands = Bands(bands.centres, _with_inferred(centres, listed.widths, notes)[positions])
    return BandLayers(bands, positions)


def data_layers(image: ImageMetadata) -> list[int]:
    """List the layers that are neither an alpha layer nor one of classes."""
    return [
        at
        for at, (name, colour) in enumerate(zip(image.names, image.colours, strict=True))
        if "alpha" not in (colour, name.casefold()) and not class_layer_kind(name)
    ]


def _from_user(image: ImageMetadata, wavelengths: Any) -> BandList:
    """Give each layer its item of the user's list, which may skip alpha and class layers."""
    given, count = band_list(wavelengths), len(image.names)
    opaque = [at for at, colour in enumerate(image.colours) if colour != "alpha"]
    places = next(
        (at for at in (list(range(count)), opaque, data_layers(image)) if len(at) == len(given.centres)), None
    )
    if places is None:
        raise LeaflightError(
            f"Got {len(given.centres)} wavelengths for the {count} layers of {image.path}. Give one for each "
            "layer, in the file's order, and - for a layer that is no band.",
            code="wavelengths-miscounted",
            option="wavelengths",
        )
    order = np.arange(len(places))
    if image.one_file_per_band and not re.fullmatch(r"b\d+a?", band_key(image.names[0])):
        # Files have no order of their own. They were joined from blue to infrared.
        if np.isnan(given.centres).any():
            raise LeaflightError(
                f"The files of {image.path} are matched by name, as {listing(image.names)}. Give a "
                f"wavelength for each, or only {option('sensor')}.",
                option="wavelengths",
            )
        order = np.argsort(given.centres)
    centres, widths, names = np.full(count, np.nan), np.full(count, np.nan), [NO_BAND] * count
    for layer, item in zip(places, order, strict=True):
        centres[layer], widths[layer] = given.centres[item], given.widths[item]
        names[layer] = given.names[item]
    return BandList(centres, widths, names)


def _from_file(image: ImageMetadata) -> BandList | None:
    """Take the wavelengths from the header first, then from the layers' tags, then from their names."""
    if image.tags.get("wavelength_units", "").casefold() == "index" and "wavelength" in image.header:
        return None
    widths = image.listed("fwhm")
    if widths is None:
        widths = image.tagged(r"(wavelength_?)?fwhm(_nm)?|band_?width|full_width_half_max")
    if np.isnan(widths).all():
        widths = image.tagged("fwhm_um")
    sources = (
        lambda: image.listed("wavelength"),
        lambda: image.listed("wavelengths"),
        lambda: image.tagged(r"(cent(er|re|ral)_?)?wavelengths?(_nm)?"),
        lambda: image.tagged(r"(cent(er|re|ral)_?)?wavelength_um"),
        lambda: _in_names(image.names),
    )
    for source in sources:
        centres = source()
        if centres is not None and (centres > 0).any() and not _counts_layers(centres):
            found = band_list_in_nm(centres, widths, image.names)
            if np.isfinite(found.centres).any():
                return found
    return None


def _counts_layers(numbers: Array) -> bool:
    """Tell the numbers of layers, such as 1, 2, 3, from wavelengths in nm or µm."""
    small = numbers[numbers < 300]
    return len(small) > 1 and not (small % 1).any() and np.nanmin(numbers[numbers > 0]) < 200


def _in_names(names: list[str]) -> Array:
    """Parse wavelengths as in ``band 3 (0.484 Micrometers)``, ``R560`` or ``560``."""
    for pattern in (_WITH_UNIT, _BARE_NUMBER):
        found = [re.search(pattern, name, re.IGNORECASE) for name in names]
        nm = np.array([leading_number(match[1] if match else None) for match in found])
        if np.isfinite(nm).any():
            return nm
    return np.full(len(names), np.nan)


def _sensor(image: ImageMetadata, names: list[str], given: str | None, notes: list[str]) -> str | None:
    """Take the sensor that was given, or else the product's, or the only one with bands of such names."""
    keys = set(map(band_key, names))
    is_dual = len(keys & {"blue444", "green531", "red650", "rededge705", "rededge740"}) > 2
    if given is not None:
        dual = f"{given}-dual"
        if dual in CAMERAS and (is_dual or len(data_layers(image)) >= len(CAMERAS[dual])):
            notice(
                f"The image has the ten bands of the dual camera, so took the sensor for {dual}.",
                notes,
                weight="record",
            )
            return dual
        return given
    if image.product and image.product.sensor:
        return image.product.sensor
    if is_dual:
        found = "rededge-mx-dual"
    elif {"greeni", "yellow"} <= keys:
        found = "planetscope"
    elif any(re.search(r"(?<![a-z0-9])b0?8a(?![a-z0-9])", name, re.IGNORECASE) for name in names):
        found = _which_sentinel(image)
    else:
        return None
    notice(
        f"Going by the band names, took the sensor for {found}. {option('sensor')} overrides that.",
        notes,
        code="sensor-inferred",
        option="sensor",
    )
    return found


def _which_sentinel(image: ImageMetadata) -> str:
    """Find the satellite in the tags, or in the file's or the nearest folder's name.

    2A can stand in for 2B. The red-edge bands of 2C lie 3 nm further up, where a crop is a sixth brighter.
    """
    names = reversed(Path(image.files[0] if image.files else image.path).parts)
    for text in (*image.tags.values(), *names):
        if found := re.search(r"(?<![a-z0-9])s(?:entinel.?)?2([abc])(?![a-z])", text.casefold()):
            return f"sentinel2{found[1]}"
    if (image.date() or "") >= _FIRST_DAY_OF_2C:
        raise LeaflightError(
            f"{image.path} does not say which Sentinel-2 took it, and 2C reads a crop's red edge a sixth "
            "brighter than 2A and 2B. The product's name begins with it: give "
            f"{option('sensor', 'sentinel2c')} for S2C, and so on.",
            code="satellite-unclear",
            option="sensor",
            choices=("sentinel2c", "sentinel2b", "sentinel2a"),
        )
    return "sentinel2a"


def _sensor_band_names(sensor: str, names: Sequence[str]) -> list[str]:
    """Give each layer the sensor's own name for its band, or an empty text where it has none."""
    # "Band 1" is how programs call a layer with no name, and not Landsat's B1.
    if all(re.fullmatch(rf"band\W?_?0*{at + 1}|alpha", name.casefold()) for at, name in enumerate(names)):
        return [""] * len(names)
    bands = Bands.of_sensor(sensor)
    assert bands.names is not None
    own = {band_key(name): name for name in bands.names}
    found = []
    for name in names:
        numbered = re.search(_SATELLITE_BAND, name, re.IGNORECASE)
        key = band_key(numbered[0] if numbered and sensor not in CAMERAS else name)
        with_centre = re.fullmatch(r"\D+([4-9]\d\d)(nm)?", key)  # such as Red-668
        nm = int(with_centre[1]) if with_centre else _COMMON_NM.get(key, 0)
        distances = np.abs(bands.centres - nm)
        reach = 6 if sensor in CAMERAS else 25
        found.append(own.get(key) or (bands.names[distances.argmin()] if distances.min() <= reach else ""))
    return found


def _unnamed_layers(
    image: ImageMetadata, sample: Array, sensor: str, known: list[str], notes: list[str], in_order: bool
) -> BandLayers | None:
    """Match unnamed layers to a sensor's bands. Give None if they are too few or many, or a name repeats."""
    layers = data_layers(image)
    bands = bands_in_layers(sensor, len(layers))
    if bands is None:
        return None
    if not in_order:
        return BandLayers(bands, np.array(layers[: len(bands)]))
    named = known if any(known) else _colour_tags(image, sensor)
    stated = [named[at] if named[at] in (bands.names or ()) else "" for at in layers]
    given = [name for name in stated if name]
    if len(set(given)) < len(given):
        return None
    order = choose_order(image.path, bands, stated, without_gaps(sample[:, layers]), notes)
    return BandLayers(bands, np.array(layers)[positions_in(order, bands)])


def _colour_tags(image: ImageMetadata, sensor: str) -> list[str]:
    """Name the layers by their colour tags, unless one is of a colour for which the sensor has no band."""
    named = _sensor_band_names(sensor, image.colours)
    tagged = [name for colour, name in zip(image.colours, named, strict=True) if colour in _PICTURE]
    return named if all(tagged) else [""] * len(named)


def _unknown_bands(image: ImageMetadata, names: list[str]) -> LeaflightError:
    called = f" Its layers are called {listing(filter(None, names))}." if any(names) else ""
    fitting = [
        sensor
        for sensor in SENSORS
        if any(names) and sum(map(bool, _sensor_band_names(sensor, names))) >= len(data_layers(image))
    ]
    return LeaflightError(
        f"The wavelengths of {image.path} are not known.{called} Name its sensor with {option('sensor')} "
        f"({listing(fitting or SENSORS, 20)}), list the layers in nm, as in "
        f"{option('wavelengths', '475/32,560/27,...')}, or give {option('wavelengths')} a file with a centre "
        "and a width for each layer.",
        code="bands-unknown",
        option="sensor",
        choices=fitting or SENSORS,
    )


def _no_band_named(image: ImageMetadata, sensor: str) -> LeaflightError:
    own = Bands.of_sensor(sensor).names or ()
    count = len(data_layers(image))
    example = ",".join([*own, *[NO_BAND] * count][: min(count, 13)])
    return LeaflightError(
        f"{image.path} has {count} layers with no band's name, but {sensor} has {len(own)} "
        f"bands: {listing(own, 13)}. Check the sensor, or list the layers in the file's order, with - for "
        f"one that is no band, as in {option('wavelengths', example)}.",
        code="bands-unknown",
        option="wavelengths",
    )


def _with_inferred(centres: Array, widths: Array, notes: list[str]) -> Array:
    known = np.isfinite(centres)
    if (widths[known] > 0).all():
        return widths
    distinct = np.unique(centres[known])
    steps = spacing(distinct)
    if len(distinct) < _FEW_BANDS and np.ptp(steps) > 0.2 * steps.mean():
        steps = np.minimum(steps, _WIDEST_FILTER_NM)
    notice(
        f"Inferred band widths of about {np.median(steps):.3g} nm from the spacing.", notes, weight="record"
    )
    return np.where(widths > 0, widths, np.interp(centres, distinct, steps))


def empty_layers(sample: Array) -> Array:
    """Mark the layers that hold nothing but one fill value, such as 0 or EMIT's −0.01."""
    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    return np.isnan(low) | ((low == high) & (high <= 0))


def without_gaps(sample: Array) -> Array:
    """Fill each gap with its layer's median, so that a gap in one band does not decide the reading."""
    sample = sample.copy()
    for layer in np.flatnonzero(np.isnan(sample).any(axis=0)):
        gaps = np.isnan(sample[:, layer])
        sample[gaps, layer] = 0 if gaps.all() else np.median(sample[~gaps, layer])
    return sample


def _usable(image: ImageMetadata, centres: Array, sample: Array, notes: list[str]) -> Array:
    """List the layers with a wavelength that are neither bad nor empty, by rising wavelength."""
    bad = image.tagged("bbl|good_wavelengths?") == 0
    for key in ("good_wavelengths", "bbl"):
        if (good := image.listed(key)) is not None:
            bad = good == 0
    keep = np.isfinite(centres)
    order = np.argsort(centres)[: keep.sum()]
    for lost, why in ((bad, "the file marks them as bad"), (empty_layers(sample), "they are empty")):
        if (lost & keep).any():
            notice(
                f"Left out the bands at {describe(centres[order], (lost & keep)[order])}: {why}.",
                notes,
                weight="record",
            )
        keep &= ~lost
    if not keep.any():
        raise LeaflightError(f"{image.path} has no usable band: all are empty or marked as bad.")
    try:
        picks = rising_axis(centres[keep])[0]
    except UnreadableError:
        raise LeaflightError(
            f"Two layers of {image.path} have the same wavelength. List the layers with "
            f"{option('wavelengths')}, and - for one that is no band.",
            option="wavelengths",
        ) from None
    if len(picks) < keep.sum():
        notice(
            f"Left out {keep.sum() - len(picks)} bands where two detectors overlap.", notes, weight="record"
        )
    return np.flatnonzero(keep)[picks]
