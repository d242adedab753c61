"""What the products of Sentinel-2, Landsat and PlanetScope state beside their pixels."""

import os
import re
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePath
from xml.etree import ElementTree

from leaflight._utils.errors import LeaflightError, listing
from leaflight.spectra.sensors import SENSORS, band_key

ARCHIVES = (".zip", ".tar")
SENTINEL_METADATA = ("MTD_MSIL2A.xml", "MTD_MSIL1C.xml")
LANDSAT_NAME = r"L[COTE]0(\d)_(L\d)\w\w_\d{6}_(\d{4})(\d\d)(\d\d)_\d{8}_02_[A-Z\d]{2}"
LANDSAT_SCALE, LANDSAT_OFFSET = 1 / 2.75e-5, -0.2  # of Collection 2 surface reflectance

# In the order of the metadata's band ids. B1, B9 and B10 are for the atmosphere, at 60 m.
_SENTINEL_BANDS = ("B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12")
_SENTINEL_LAND_BANDS = tuple(name for name in _SENTINEL_BANDS if name not in ("B1", "B9", "B10"))


@dataclass(frozen=True)
class Product:
    """Reflectance is the stored value ÷ ``scale`` + the offset of its band, by ``band_key``."""

    sensor: str | None
    scale: float
    offsets: dict[str, float]
    date: str | None
    angles: dict[str, float] = field(default_factory=dict)  # sza, vza and raa, in degrees


def archive_members(archive: str) -> list[str]:
    """List the files in a zip or tar file, by the paths under which GDAL opens them."""
    try:
        if archive.lower().endswith(".zip"):
            with zipfile.ZipFile(archive) as zipped:
                return [f"/vsizip/{{{archive}}}/{name}" for name in zipped.namelist()]
        with tarfile.open(archive, "r:") as tarred:
            return [f"/vsitar/{{{archive}}}/{name.removeprefix('./')}" for name in tarred.getnames()]
    except (zipfile.BadZipFile, tarfile.TarError, OSError) as error:
        raise LeaflightError(f"{archive} is damaged or cut off ({error}). Download it again.") from None


def file_on_disk(path: str) -> str:
    """Return the archive that holds a member, or else the path itself."""
    member = _member(path)
    return member[2] if member else path


def _member(path: str) -> re.Match[str] | None:
    return re.fullmatch(r"/vsi(zip|tar)/\{(.*)\}/(.*)", path)


def _content(path: str) -> bytes | None:
    """Read a small file, on disk or in an archive. Return None if there is no such file."""
    member = _member(path)
    try:
        if member is None:
            with open(path, "rb") as file:
                return file.read()
        if member[1] == "zip":
            with zipfile.ZipFile(member[2]) as zipped:
                return zipped.read(member[3])
        with tarfile.open(member[2], "r:") as tarred:
            inside = tarred.extractfile({item.name.removeprefix("./"): item for item in tarred}[member[3]])
            return None if inside is None else inside.read()
    except (OSError, KeyError):
        return None


def sentinel_band_files(root: str, files: list[str]) -> dict[str, str]:
    """Pick the finest file of each of the ten land bands, and of the class layer, from a product's files."""
    if any(file.endswith("MTD_MSIL1C.xml") for file in files):
        raise _top_of_atmosphere(root, "Level-1C", "Level-2A")
    found: dict[str, list[str]] = {}
    for file in files:
        if match := re.search(r"IMG_DATA[/\\].*[/\\][^.]+_(B\d[\dA]|SCL)_\d0m\.(jp2|tiff?)$", file):
            found.setdefault(band_key(match[1]).upper(), []).append(file)
    if lacking := [name for name in _SENTINEL_LAND_BANDS if name not in found]:
        raise LeaflightError(
            f"The Sentinel-2 product {root} lacks {listing(lacking, 10)}. Download or unpack it again.",
            code="product-incomplete",
        )
    if len({_granule(file) for same_band in found.values() for file in same_band}) > 1:
        raise LeaflightError(f"{root} holds several tiles. Unpack it, and name the band files of one.")
    # The paths of one band differ only in R10m, R20m and R60m.
    return {name: min(found[name]) for name in (*_SENTINEL_LAND_BANDS, "SCL") if name in found}


def product_of(band_files: dict[str, str]) -> Product | None:
    """Read what the product that these files belong to states, if they belong to one."""
    first = next(iter(band_files.values()))
    if "IMG_DATA" in first:
        return _sentinel(_granule(first))
    if re.search(r"(?:MSI|_)L1C_", PurePath(first).name):
        raise _top_of_atmosphere(PurePath(first).name, "Level-1C", "Level-2A")
    if name := re.match(LANDSAT_NAME, PurePath(first).name, re.IGNORECASE):
        return _landsat(name, first, list(band_files))
    return None


def planet_product(path: str) -> Product | None:
    """Recognise a PlanetScope scene by its name. One of four bands may be from any kind of Dove."""
    name = PurePath(path).name
    found = re.match(r"(\d{4})(\d\d)(\d\d)_\d{6}_.*_3B_AnalyticMS(_SR)?(_8b)?", name)
    if found is None:
        return None
    if not found[4]:
        raise _top_of_atmosphere(name, "radiance", "SR")
    return Product("planetscope" if found[5] else None, 10_000, {}, "-".join(found.groups()[:3]))


def _granule(band_file: str) -> str:
    return band_file.rpartition("IMG_DATA")[0]


def _xml(path: str) -> ElementTree.Element | None:
    content = _content(path)
    try:
        return None if content is None else ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise LeaflightError(f"{path} is damaged ({error}). Download the product again.") from None


def _sentinel(granule: str) -> Product | None:
    path = granule.rpartition("GRANULE")[0] + SENTINEL_METADATA[0]
    metadata = _xml(path)
    if metadata is None:
        return None
    try:
        scale = float(metadata.findtext(".//{*}BOA_QUANTIFICATION_VALUE", "10000"))
        offsets = dict.fromkeys(map(band_key, _SENTINEL_BANDS), 0.0)  # products before 2022 list none
        for entry in metadata.iterfind(".//{*}BOA_ADD_OFFSET"):
            band = _SENTINEL_BANDS[int(entry.get("band_id", ""))]
            offsets[band_key(band)] = float(entry.text or "") / scale
        angles = _sentinel_angles(_xml(granule + "MTD_TL.xml"))
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise LeaflightError(f"{path} has a damaged entry ({error}). Download the product again.") from None
    spacecraft = metadata.findtext(".//{*}SPACECRAFT_NAME", "Sentinel-2A").strip()
    sensor = f"sentinel2{spacecraft[-1:].lower()}"
    day = metadata.findtext(".//{*}PRODUCT_START_TIME", "")[:10]
    return Product(sensor if sensor in SENSORS else None, scale, offsets, day or None, angles)


def _sentinel_angles(tile: ElementTree.Element | None) -> dict[str, float]:
    """Return a tile's mean angles. The view differs a little between bands, so take the middle one."""
    if tile is None:
        return {}

    def directions(tag: str) -> list[tuple[float, float]]:
        found = [
            (
                float(entry.findtext("{*}ZENITH_ANGLE", "nan")),
                float(entry.findtext("{*}AZIMUTH_ANGLE", "nan")),
            )
            for entry in tile.iterfind(f".//{{*}}{tag}")
        ]
        return sorted(pair for pair in found if 0 <= pair[0] < 90 and abs(pair[1]) <= 360)

    sun, views = directions("Mean_Sun_Angle"), directions("Mean_Viewing_Incidence_Angle")
    if not sun:
        return {}
    sun_zenith, sun_azimuth = sun[0]
    if not views:
        return {"sza": sun_zenith}
    view_zenith, view_azimuth = views[len(views) // 2]
    return {"sza": sun_zenith, "vza": view_zenith, "raa": abs((sun_azimuth - view_azimuth + 180) % 360 - 180)}


def _landsat(name: re.Match[str], band_file: str, bands: list[str]) -> Product:
    satellite, level, *day = name.groups()
    if level.upper() != "L2":
        raise _top_of_atmosphere(name[0], "Level-1", "Level-2")
    metadata = _content(band_file.removesuffix(os.path.basename(band_file)) + f"{name[0]}_MTL.txt") or b""
    elevation = re.search(rb"SUN_ELEVATION = (\d+\.?\d*)", metadata)
    angles = {"sza": 90 - float(elevation[1])} if elevation else {}
    sensor = f"landsat{satellite}" if satellite in "89" else None
    offsets = dict.fromkeys(map(band_key, bands), LANDSAT_OFFSET)
    return Product(sensor, LANDSAT_SCALE, offsets, "-".join(day), angles)


def _top_of_atmosphere(name: str, level: str, wanted: str) -> LeaflightError:
    return LeaflightError(
        f"{name} is a {level} product, which is not corrected for the atmosphere. Download its {wanted} "
        "product, of surface reflectance.",
        code="not-surface-reflectance",
    )
