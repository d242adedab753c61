"""From the paths that a user gave to images, each of which is one file or one file per band."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.options import as_list
from leaflight._utils.paths import is_path, matching_paths, natural
from leaflight._utils.run import check_cancelled
from leaflight.geo.images.products import (
    ARCHIVES,
    SENTINEL_METADATA,
    Product,
    archive_members,
    file_on_disk,
    planet_product,
    product_of,
    sentinel_band_files,
)
from leaflight.io.formats import is_known

_IMAGES = (".tif", ".tiff", ".bsq", ".bil", ".bip", ".img", ".jp2", ".vrt")
_CUBES = ("", ".img", ".dat", ".bsq", ".bil", ".bip", ".raw", ".bin")  # beside an ENVI header
# What a pattern such as flight/* finds beside the images.
_SIDE_FILE = r"\.(tfw|prj|ovr|msk|xml|txt|(geo)?json|kml|csv|pdf|jpe?g|png)$"
_PLANET_MASK = r"_3B_(udm2|AnalyticMS_DN_udm)"


@dataclass(frozen=True)
class ImageSource:
    """One image. ``path`` is its file or, where it has ``band_files``, their folder or archive."""

    path: str
    band_files: dict[str, str] = field(default_factory=dict)  # by the name of the band
    product: Product | None = None

    @property
    def name(self) -> str:
        """A path that tells it from other images: for band files that are no product, the first one's."""
        return self.path if self.path.upper().endswith(".SAFE") else self.files[0]

    @property
    def files(self) -> list[str]:
        """The files on disk that hold its pixels."""
        return list(dict.fromkeys(map(file_on_disk, self.band_files.values()))) or [self.path]


def is_imagery(paths: Any) -> bool:
    """Tell, by names alone, whether any of these paths is an image and not a file of spectra.

    A folder counts if it is a Sentinel-2 product, or if it has images and no spectra.
    """
    for path in _expanded(filter(is_path, as_list(paths))):
        if path.lower().endswith(_IMAGES) or _is_sentinel_folder(path):
            return True
        if os.path.isdir(path) or _is_archive(path):
            with suppress(LeaflightError):
                names = [os.path.basename(file) for file in _files_in(path)]
                spectra = [
                    name for name in names if is_known(name) and not re.search(r"\.hdr$|_MTL|_ANG", name)
                ]
                if any(name.lower().endswith(_IMAGES) for name in names) and not spectra:
                    return True
    return False


def find_images(paths: Any, notes: list[str] | None = None) -> list[ImageSource]:
    """Group files, folders, patterns and archives into images, such as the flights of a season."""
    from leaflight.geo.images.band_files import group_band_files

    paths = as_list(paths)
    if not paths or not all(map(is_path, paths)):
        raise LeaflightError("Give the path of an image, or of several.")
    notes = [] if notes is None else notes
    typed = {os.path.abspath(os.path.expanduser(path)) for path in paths}
    expanded = _expanded(paths)
    images, named, found = [], [], []
    for path in expanded:
        if len(expanded) > 1 and re.search(_SIDE_FILE, path, re.IGNORECASE):
            if path in typed and path.lower().endswith(".csv"):
                text = f"Passed over {os.path.basename(path)}: a table cannot be read together with an image."
                notice(text, notes, code="table-among-images", weight="changes the answer")
            continue
        if os.path.isdir(path) or _is_archive(path) or os.path.basename(path) in SENTINEL_METADATA:
            products, files = _contents(os.path.dirname(path) if path.endswith(".xml") else path)
            images += products
            found += files
        elif not os.path.exists(path) and not _is_subdataset(path):
            raise LeaflightError(f"There is no image {path}.")
        elif path in typed or len(expanded) == 1:
            named.append(_pixel_file(path))
        else:
            found.append(_pixel_file(path))
    if len(set(named)) == 1 and not found:
        return [*images, ImageSource(named[0], product=planet_product(named[0]))]
    found = [path for path in found if not re.search(_PLANET_MASK, os.path.basename(path))]
    groups, whole, others = group_band_files(list(dict.fromkeys([*named, *found])), set(named))
    images += [ImageSource(_home(group.values()), group, product_of(group)) for group in groups]
    images += [ImageSource(path, product=planet_product(path)) for path in whole]
    if not images:
        raise _no_image(paths, others)
    if others:
        notice(
            f"Passed over {listing(map(os.path.basename, others), 4)}: not reflectance bands.",
            notes,
            code="files-passed-over",
            weight="record",
        )
    return images


def one_image(paths: Any, notes: list[str] | None = None) -> ImageSource:
    """Find the only image in these paths, or ask which of several is meant."""
    if isinstance(paths, ImageSource):
        return paths
    images = find_images(paths, notes)
    if len(images) > 1:
        names = [image.name for image in images]
        raise LeaflightError(
            f"Found {len(images)} images, but only one can be used here. They are {listing(names, 4)}. "
            "Name the file, the folder or the band files of one.",
            code="several-images",
            choices=names,
        )
    return images[0]


def _expanded(paths: Iterable[Any]) -> list[str]:
    found = [match for path in paths for match in matching_paths(path)]
    return list(dict.fromkeys(os.path.abspath(path) if os.path.exists(path) else path for path in found))


def _is_subdataset(path: str) -> bool:
    """Recognise a part of a file, such as ``NETCDF:"scene.nc":reflectance``."""
    return not os.path.exists(path) and bool(re.match(r"\w{3,}:(?!//)", path))


def _is_image_file(path: str) -> bool:
    has_header = os.path.isfile(f"{path}.hdr") or os.path.isfile(os.path.splitext(path)[0] + ".hdr")
    return path.lower().endswith(_IMAGES) or (has_header and os.path.splitext(path)[1].lower() in _CUBES)


def _is_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVES) and os.path.isfile(path)


def _is_sentinel_folder(path: str) -> bool:
    return any(os.path.isfile(os.path.join(path, name)) for name in SENTINEL_METADATA)


def _files_in(path: str) -> list[str]:
    if _is_archive(path):
        files = archive_members(path)
    else:
        files = [os.path.join(home, name) for home, _, names in os.walk(path) for name in names]
    return sorted((file for file in files if not os.path.basename(file).startswith(".")), key=natural)


def _contents(path: str) -> tuple[list[ImageSource], list[str]]:
    """List the Sentinel-2 products and the other image files of a folder or an archive.

    Folders inside count only where there is no image beside them: Pix4Dmapper keeps its tiles there.
    """
    check_cancelled()
    if _is_archive(path) or _is_sentinel_folder(path):
        files = _files_in(path)
        if any(os.path.basename(file) in SENTINEL_METADATA for file in files):
            bands = sentinel_band_files(path, files)
            return [ImageSource(path, bands, product_of(bands))], []
        return [], [file for file in files if file.lower().endswith(_IMAGES)]
    inside = [os.path.join(path, name) for name in sorted(os.listdir(path), key=natural) if name[0] != "."]
    images = [file for file in inside if os.path.isfile(file) and _is_image_file(file)]
    products = []
    if not images:
        for part in inside:
            if os.path.isdir(part) or _is_archive(part):
                more_products, more_images = _contents(part)
                products += more_products
                images += more_images
    return products, images


def _pixel_file(path: str) -> str:
    """Go from an ENVI header to the file of its pixels. Any other path stays."""
    if not path.lower().endswith(".hdr"):
        return path
    cubes = [path[:-4] + suffix for suffix in _CUBES if os.path.isfile(path[:-4] + suffix)]
    if len(cubes) != 1:
        raise LeaflightError(f"{path} is a header. Name the file that holds its pixels.")
    return cubes[0]


def _home(files: Iterable[str]) -> str:
    """Name the folder or the archive that holds all these files."""
    on_disk = sorted(set(map(file_on_disk, files)))
    try:
        return os.path.commonpath(on_disk)
    except ValueError:  # they lie on several drives
        return os.path.dirname(on_disk[0])


def _no_image(paths: list[Any], others: list[str]) -> LeaflightError:
    if not others:
        return LeaflightError(f"Found no image in {listing(paths)}. Looked for {listing(_IMAGES)}.")
    return LeaflightError(
        f"Cannot tell which band each of {listing(map(os.path.basename, others), 6)} holds, and their order "
        "is no evidence. Give each file its band's name, as in flight_red.tif, flight_B04.tif or "
        "flight_668nm.tif, and keep each flight in a folder of its own.",
        code="band-files-unnamed",
    )
