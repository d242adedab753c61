"""Columns computed from others, as in ``uptake=n_percent*dry_t_ha*10``. Nothing is run as code."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from leaflight._utils.arithmetic import FUNCTIONS, Tree, parse
from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.limits import check_limit
from leaflight._utils.notices import notice
from leaflight._utils.run import option
from leaflight.io import lab
from leaflight.io.tables.cells import NUMBER
from leaflight.io.tables.lab_values import lab_values
from leaflight.spectra.data import Spectra

EQUATIONS: dict[str, Callable[..., Any]] = {
    equation.__name__: equation
    for equation in (
        lab.spad_wheat,
        lab.spad_markwell,
        lab.spad_ratio,
        lab.chlorophyll_per_area,
        lab.chlorophyll_per_mass,
        lab.nni,
    )
}
_SIGNS = str.maketrans("×·÷−", "**/-")
_CALLED = re.compile(r"([^\W\d]\w*)\s*\(")
_CURVE = re.compile(r"""(\bnni\s*\((?:[^()]|\([^()]*\))*,)\s*['"]?([^,()'"]+?)['"]?\s*\)""", re.IGNORECASE)


def derive(spectra: Spectra, recipe: str, notes: list[str]) -> Spectra:
    """Add a column from arithmetic on other columns, in which the ``EQUATIONS`` may be used."""
    column, _, formula = (part.strip() for part in recipe.partition("="))
    if column in spectra.samples:
        raise LeaflightError(
            f"There is a column '{column}' already. Give the derived one another name.", code="name-taken"
        )
    check_limit("characters in a formula", len(formula))
    text, names = _with_plain_names(formula, [name for name in spectra.samples if isinstance(name, str)])
    called = list(dict.fromkeys(_CALLED.findall(text)))
    for name in called:
        if name not in EQUATIONS | FUNCTIONS:
            raise unknown("equation", name, EQUATIONS | FUNCTIONS, "derive")
    try:
        tree = parse(text if column else "", tuple(EQUATIONS))
    except LeaflightError:
        raise LeaflightError(
            f"Cannot read {option('derive', recipe)}. Write it like 'uptake=n_percent*dry_t_ha*10' or "
            "'cab=spad_markwell(spad)', with columns, numbers with a decimal point, + - * / ^ and brackets.",
            code="bad-formula",
            option="derive",
        ) from None

    inputs: list[Any] = []
    with np.errstate(all="ignore"):
        values = _value(tree, spectra, names, inputs) + np.zeros(len(spectra))
    if (undefined := ~np.isfinite(values) & np.isfinite(inputs).all(axis=0)).any():
        ids = listing(spectra.samples.index[undefined], 4)
        notice(f"{column} is left blank for {ids}, where its formula is undefined.", notes, code="undefined")
    meanings = [
        (inspect.getdoc(EQUATIONS[name]) or "").partition("\n")[0] for name in called if name in EQUATIONS
    ]
    meaning = "".join(f" {text.replace('Compute', 'That is', 1)}" for text in meanings)
    notice(f"Derived {column} = {formula}.{meaning}", notes, code="derived", weight="record")
    values = np.where(np.isfinite(values), values, np.nan)
    return spectra.replace(samples=spectra.samples.assign(**{column: values}))


def _with_plain_names(formula: str, columns: list[str]) -> tuple[str, dict[str, str]]:
    """Put a plain name in the place of each curve and each column, whose own may be such as ``N (%)``."""
    names: dict[str, str] = {}

    def plain(name: str) -> str:
        names[key := f"_{len(names)}_"] = name
        return key

    for name in EQUATIONS:
        formula = re.sub(rf"(?i)\b{name.replace('_', '[_-]')}(?=\s*\()", name, formula)
    formula = _CURVE.sub(lambda call: f"{call[1]}{plain(call[2])})", formula)
    spelled = [name for name in columns if not name.isidentifier() and not re.fullmatch(NUMBER, name)]
    for name in sorted(filter(str.strip, spelled), key=len, reverse=True):
        pattern = r"[\s_]*".join(map(re.escape, name.split()))
        formula = re.sub(rf"(?i)(?<![\w.]){pattern}(?![\w.])", plain(name), formula)
    # What is left are single words, which Python must not take for its own, as it would "yield".
    formula = re.sub(r"(?<![\w.])[^\W\d_]\w*(?: +\w+)*\b(?!\s*\()", lambda word: plain(word[0]), formula)
    return formula.translate(_SIGNS), names


def _value(tree: Tree, spectra: Spectra, names: dict[str, str], inputs: list[Any]) -> Any:
    """Compute a parsed formula, and add the columns that it reads to ``inputs``."""
    if isinstance(tree, float):
        return tree
    if isinstance(tree, str):
        inputs.append(lab_values(spectra, names.get(tree, tree)))
        return inputs[-1]
    function, *branches = tree
    needed = []
    if isinstance(function, str):
        function = EQUATIONS[function]
        needed = list(inspect.signature(function).parameters)
        if len(branches) != len(needed):
            name = function.__name__
            raise LeaflightError(
                f"{name} was given {len(branches)} values, but it needs {name}({', '.join(needed)}).",
                code="arguments-miscounted",
                option="derive",
            )
    curve = [names.get(branches.pop(), "")] if "curve" in needed else []
    return function(*(_value(branch, spectra, names, inputs) for branch in branches), *curve)
