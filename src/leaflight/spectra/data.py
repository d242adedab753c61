"""The table of spectra that every command works on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.spectra.bands import Bands, describe
from leaflight.spectra.columns import find_column
from leaflight.spectra.headings import with_unit_restored
from leaflight.spectra.resampling import matcher, resampler
from leaflight.spectra.roles import Roles

# What readers know about each scan besides the user's own columns, and the value where they do not.
SCAN_FACTS: dict[str, Any] = {
    "file": "",  # the path that it was read from
    "excluded": "",  # why it must not be used
    "optic": "",  # "leaf" for a clip or contact probe, "canopy" for a lens or bare fibre under the sky
    "splices": "",  # the last nm of each detector but the final one, separated by spaces
    "reference_time": pd.NaT,  # when the white reference was taken
}


class Spectra:
    """Reflectance as a fraction, a row per scan. ``read`` makes it from files.

    Parameters
    ----------
    values : array of scans × bands
        Reflectance from 0 to 1; NaN where a band was not measured.
    wavelengths : array, Bands or str
        The bands' rising centres in nm, or a sensor's name.
    samples : DataFrame, optional
        A row per scan, indexed by id, with the user's columns and any time, position and instrument.
    scans : DataFrame, optional
        In the same order, each scan's ``sample`` and what its file says. Scans with the same ``sample``
        are replicates; by default that is the id.
    notes : list of str
        What was done to the data, a sentence each.
    units : dict, optional
        The units of columns of ``samples`` whose headings do not state them, as from a row of units.
    roles : Roles, optional
        Which columns are the sample, the plot, the date and so on. ``read`` settles them.

    Attributes
    ----------
    values, wavelengths, samples, scans, notes, units, roles
        As above.
    bands : Bands
        The centres together with any widths.
    images : dict or None
        For plots that were read from images, pixels from all over each ``file``. ``estimate`` uses them.

    Examples
    --------
    >>> import pandas as pd
    >>> import leaflight as ll
    >>> lab = pd.DataFrame({"cab": [31.5, 44.0]}, index=["P01", "P02"])
    >>> spectra = ll.Spectra([[0.11, 0.05, 0.45], [0.09, 0.04, 0.48]], [550, 670, 800], lab)
    >>> len(spectra), spectra.wavelengths.tolist()
    (2, [550.0, 670.0, 800.0])
    """

    images: "dict[str, Spectra] | None" = None
    roles: Roles | None = None

    def __init__(
        self,
        values: Any,
        wavelengths: Bands | Any,
        samples: pd.DataFrame | None = None,
        scans: pd.DataFrame | None = None,
        notes: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
        roles: Roles | None = None,
    ) -> None:
        values = np.atleast_2d(values)
        self.values: Array = values if values.dtype.kind == "f" else values.astype(float)
        self.bands = Bands.of(wavelengths)
        self.notes = list(notes)
        self.units = dict(units or {})
        self.roles = roles
        rows = len(values) if samples is None else len(samples)
        if values.shape != (rows, len(self.bands)):
            raise LeaflightError(
                f"Got values of shape {values.shape} for {rows} scans × {len(self.bands)} bands."
            )
        samples = pd.DataFrame(index=pd.RangeIndex(rows)) if samples is None else samples
        self.samples = samples.set_axis(samples.index.astype(str).rename("id"))
        self._scans = scans

    @property
    def scans(self) -> pd.DataFrame:
        """Each scan's ``sample``, its ``file``, why it is ``excluded``, and what else its file says."""
        given = pd.DataFrame(index=range(len(self))) if self._scans is None else self._scans
        defaults = {"sample": self.samples.index.array, **SCAN_FACTS}
        absent = {name: value for name, value in defaults.items() if name not in given}
        if absent:
            self._scans = given = given.reset_index(drop=True).assign(**absent)
        return given

    @property
    def usable(self) -> Array:
        """Which scans nothing has excluded."""
        return (self.scans["excluded"] == "").to_numpy()

    @property
    def wavelengths(self) -> Array:
        """The bands' centres in nm."""
        return self.bands.centres

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"Spectra({len(self)} scans × {len(self.bands)} bands, {describe(self.wavelengths)})"

    def replace(
        self,
        *,
        values: Any = None,
        wavelengths: Bands | Any = None,
        samples: pd.DataFrame | None = None,
        scans: pd.DataFrame | None = None,
        notes: Sequence[str] | None = None,
        units: Mapping[str, str] | None = None,
        roles: Roles | None = None,
    ) -> "Spectra":
        """Make a copy in which some parts are replaced.

        Parameters
        ----------
        values, wavelengths, samples, scans, notes, units, roles : optional
            As in the constructor. Those that are not given are shared with the original.

        Returns
        -------
        Spectra

        Examples
        --------
        >>> import leaflight as ll
        >>> spectra = ll.Spectra([[0.1, 0.4], [0.2, 0.5]], [550, 800])
        >>> spectra.replace(values=spectra.values / 2).values.tolist()
        [[0.05, 0.2], [0.1, 0.25]]
        """
        copy = Spectra(
            self.values if values is None else values,
            self.bands if wavelengths is None else wavelengths,
            self.samples if samples is None else samples,
            self._scans if scans is None else scans,
            self.notes if notes is None else notes,
            self.units if units is None else units,
            self.roles if roles is None else roles,
        )
        copy.images = self.images
        return copy

    def column(self, name: str) -> pd.Series:
        """Look up a column of ``samples``, or the ids.

        Parameters
        ----------
        name : str
            The column's name or ``id``, in any letter case. The unit in a heading may be left off.

        Returns
        -------
        Series

        Examples
        --------
        >>> import leaflight as ll
        >>> ll.simulate({"cab": [20, 40]}, level="leaf").column("Cab").tolist()
        [20.0, 40.0]
        """
        columns = dict.fromkeys([*self.samples.columns, "id"])
        found = find_column(with_unit_restored(name, columns), columns)
        return self.samples[found] if found in self.samples else self.samples.index.to_series()

    def take(self, rows: Any) -> "Spectra":
        """Pick some scans.

        Parameters
        ----------
        rows : array
            A mask, or positions.

        Returns
        -------
        Spectra

        Examples
        --------
        >>> import leaflight as ll
        >>> spectra = ll.Spectra([[0.1, 0.4], [0.2, 0.5]], [550, 800])
        >>> spectra.take(spectra.values[:, 0] > 0.15).values.tolist()
        [[0.2, 0.5]]
        """
        rows = np.arange(len(self))[rows]
        scans = self.scans.iloc[rows].reset_index(drop=True)
        return self.replace(values=self.values[rows], samples=self.samples.iloc[rows], scans=scans)

    def take_bands(self, which: Any) -> "Spectra":
        """Pick some bands.

        Parameters
        ----------
        which : array
            A mask, or rising positions.

        Returns
        -------
        Spectra

        Examples
        --------
        >>> import leaflight as ll
        >>> spectra = ll.Spectra([[0.1, 0.4], [0.2, 0.5]], [550, 800])
        >>> spectra.take_bands(spectra.wavelengths > 700).values.tolist()
        [[0.4], [0.5]]
        """
        return self.replace(values=self.values[:, which], wavelengths=self.bands.take(which))

    def resample(self, bands: Bands | str | Any, partial: bool = False) -> "Spectra":
        """Resample to other bands.

        Parameters
        ----------
        bands : Bands, str or array
            Centres in nm, a sensor's name, or a range such as ``"400:900:10"``.
        partial : bool
            Whether to leave out, with a notice, the bands that the spectra do not cover. Otherwise they are
            refused.

        Returns
        -------
        Spectra

        Examples
        --------
        >>> import leaflight as ll
        >>> leaves = ll.simulate({"cab": [20, 40]}, level="leaf")
        >>> leaves.resample("500:900:100").wavelengths.tolist()
        [500.0, 600.0, 700.0, 800.0, 900.0]
        """
        notes = list(need_bands(self).notes)
        target = covered_bands(self.bands, Bands.of(bands), notes) if partial else Bands.of(bands)
        values = matcher(self.bands, target, "Resampling")(self.values)
        return self.replace(values=values, wavelengths=target, notes=notes)

    def to_frame(self, samples: bool = False) -> pd.DataFrame:
        """Make a table with a column per wavelength, as the estimators take it.

        Parameters
        ----------
        samples : bool
            Whether the columns of ``samples`` come first.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import leaflight as ll
        >>> spectra = ll.Spectra([[0.1, 0.4], [0.2, 0.5]], [550, 800])
        >>> spectra.to_frame().columns.tolist()
        ['550', '800']
        """
        frame = pd.DataFrame(self.values, index=self.samples.index, columns=self.bands.labels(), copy=False)
        return pd.concat([self.samples, frame], axis=1) if samples else frame


def covered_bands(source: Bands, wanted: Bands, notes: list[str] | None) -> Bands:
    """Keep the wanted bands that can be resampled from the source, and say which cannot."""
    missing = resampler(source, wanted).missing
    if missing.all():
        matcher(source, wanted, "Resampling")  # refuses, and names what is lacking
    if not missing.any():
        return wanted
    text = f"Left out {describe(wanted.centres, missing)}, which the spectra do not cover."
    notice(text, notes, code="bands-not-covered", option="resample")
    return wanted.take(~missing)


def marked(spectra: Spectra, fact: str) -> Array:
    """Mask the scans of which a fact is true, such as ``numbered``. A fact that nobody noted is false."""
    return spectra.scans.get(fact, pd.Series(False, range(len(spectra)))).eq(True).to_numpy()


def need_bands(spectra: Spectra) -> Spectra:
    """Refuse a table that has no bands, for a job that needs them."""
    if not len(spectra.bands):
        source = next(iter(spectra.scans["file"]), "") or "The table"
        raise LeaflightError(
            f"{source} has no columns of reflectance, only {listing(spectra.samples.columns)}. Bands are "
            f"headed by their wavelength, such as 550 or 550nm. Give a lab sheet as {option('traits')}.",
            code="no-bands",
        )
    return spectra


def need_spectra(given: Any) -> Spectra:
    """Refuse anything but ``Spectra``."""
    if not isinstance(given, Spectra):
        raise LeaflightError(
            f"Expected Spectra, not {type(given).__name__}. ll.read makes them from files or tables.",
            code="not-spectra",
        )
    return given
