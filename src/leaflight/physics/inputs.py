"""From the parameters that a user gives to a complete, checked set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaflight._utils.errors import LeaflightError, listing, unknown
from leaflight._utils.notices import notice
from leaflight._utils.records import Array
from leaflight._utils.run import option
from leaflight.physics.parameters import (
    CHOICES,
    LEAF_ANGLES,
    PARAMETERS,
    is_mean_angle,
    names_at,
    parameter_name,
)

Values = dict[str, Array]

_LARGEST_AMOUNT = 1e6
_FEW_ROWS = 0.2


def by_parameter(columns: Mapping[Any, Any], level: str) -> tuple[dict[str, Any], list[Any]]:
    """Pick the columns that are parameters at this level, under their own names, and name the others."""
    found: dict[str, Any] = {}
    spelt: dict[str, Any] = {}
    wanted, others = names_at(level), []
    for column in columns:
        name = parameter_name(column)
        # A simulated table has ala beside lidf_a, as a result rather than an input.
        if name == "lidf_a" and is_mean_angle(column):
            name = None if "lidf_a" in columns or level == "leaf" else "ala"
        if name is None or name not in (*wanted, "ala"):
            others.append(column)
        elif name in found:
            raise LeaflightError(
                f"'{spelt[name]}' and '{column}' both give {name}. Keep one of them.",
                code="parameter-repeated",
            )
        else:
            found[name], spelt[name] = columns[column], column
    return found, others


def complete(given: Mapping[str, Any], level: str, check: bool = True) -> Values:
    """Check the parameters, add the defaults, and return a float64 array for each.

    ``model`` and ``lidf`` become the masks ``pro`` and ``verhoef``. ``skyl`` is there only if it was given.
    Without ``check``, amounts may exceed their usual limits.
    """
    in_degrees = "ala" in given
    given = {"lidf_a" if name == "ala" else name: column for name, column in given.items()}
    values = {name: _numbers(name, column, check) for name, column in given.items() if name in PARAMETERS}
    values |= {name: _choices(name, column) for name, column in given.items() if name in CHOICES}
    lengths = {len(column) for column in values.values()} - {1}
    if len(lengths) > 1:
        raise LeaflightError(
            f"Parameters have {listing(sorted(lengths))} values. Give each one, or one a row.",
            code="lengths-differ",
        )
    _settle_dry_matter(values)
    if level == "canopy":
        _settle_leaf_angles(values, in_degrees)
    for name in names_at(level):
        if name not in values and name in PARAMETERS and PARAMETERS[name].default is not None:
            values[name] = np.array([PARAMETERS[name].default], dtype=float)
    rows = lengths.pop() if lengths else 1
    return {name: column if len(column) == rows else column.repeat(rows) for name, column in values.items()}


def defaults(rows: int) -> Values:
    """Return what ``complete`` turns into so many rows of defaults."""
    return {"N": np.full(rows, PARAMETERS["N"].default)}


def _numbers(name: str, column: Any, check: bool) -> Array:
    entry = PARAMETERS[name]
    try:
        numbers = np.array(column, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        texts = pd.Series(column, dtype=object)
        wrong = texts[pd.to_numeric(texts, errors="coerce").isna()]
        raise LeaflightError(
            f"{name} must be a number, but holds {listing(map(repr, wrong), 3)}.", code="not-a-number"
        ) from None
    if numbers.ndim != 1:
        raise LeaflightError(f"{name} must be a number or a list of numbers, but has shape {numbers.shape}.")
    high = entry.high if check or entry.level == "canopy" else _LARGEST_AMOUNT
    if len(numbers) and not entry.low <= numbers.min() <= numbers.max() <= high:
        refuse_rows(
            np.isnan(numbers),
            f"{name} is blank",
            "Fill it in, or remove the column for the default.",
            cause="blank",
        )
        outside = (numbers < entry.low) | (numbers > high)
        unit = f" The unit is {entry.unit}." if entry.unit else ""
        limits = f"lie from {entry.low:g} to {entry.high:g}.{unit} {entry.hint}"
        advice = f"It must {limits}"
        problem = f"{name} ({entry.meaning}) is {numbers[outside][0]:g}"
        if entry.level == "leaf" and entry.low <= numbers.min() <= numbers.max() <= _LARGEST_AMOUNT:
            # A wrong unit spoils a whole column. A few extremes among ordinary rows can be computed.
            if outside.mean() < _FEW_ROWS:
                notice(
                    f"{problem}{_where(outside)}, which is simulated as given. It should {limits}",
                    code="out-of-range",
                )
                return numbers
            advice = f"{advice.strip()} If it is meant, give {option('check', False)}."
            refuse_rows(outside, problem, advice, helping_option="check", cause="out-of-range")
        refuse_rows(outside, problem, advice, cause="out-of-range")
    return numbers


def _choices(name: str, column: Any) -> Array:
    """Find each row's position in ``CHOICES``."""
    codes, words = pd.factorize(
        column if isinstance(column, pd.Series) else np.array(column, object, ndmin=1)
    )
    refuse_rows(codes < 0, f"{name} is blank", f"Choose from {listing(CHOICES[name])}.", cause="blank")
    known = [choice.casefold() for choice in CHOICES[name]]
    keys = [str(word).strip().casefold().removeprefix("prospect").lstrip("-_ ") for word in words]
    for word, key in zip(words, keys, strict=True):
        if key not in known:
            raise unknown(name, word, CHOICES[name])
    return np.array([known.index(key) for key in keys], dtype=int)[codes]


def refuse_rows(
    wrong: Array, problem: str, advice: str, helping_option: str | None = None, *, cause: str
) -> None:
    """Raise if any row is ``wrong``, naming the first."""
    if wrong.any():
        raise LeaflightError(
            f"{problem}{_where(wrong)}. {advice}".strip(),
            code="bad-parameter",
            option=helping_option,
            cause=cause,
        )


def _where(rows: Array) -> str:
    more = f" (and {rows.sum() - 1:,} more)" if rows.sum() > 1 else ""
    return f" in row {rows.argmax() + 1}{more}" if len(rows) > 1 else ""


def _settle_dry_matter(values: Values) -> None:
    """Choose each row's model: PROSPECT-D has ``cm``, and PROSPECT-PRO has ``prot`` and ``cbc`` instead."""
    none = np.zeros(1)
    split = (values.get("prot", none) > 0) | (values.get("cbc", none) > 0)
    values["pro"] = pro = values.pop("model") == 1 if "model" in values else split
    advice = "In PROSPECT-PRO, prot + cbc is the dry matter, so cm would count it twice. Set cm to 0."
    refuse_rows(
        pro & (values.get("cm", none) > 0),
        "There is dry matter (cm) on top of protein",
        advice,
        cause="dry-matter-twice",
    )
    refuse_rows(
        split & ~pro,
        "Model D is given prot or cbc",
        "Set model to PRO, or use cm.",
        cause="protein-in-model-d",
    )
    for name, used in (("cm", ~pro), ("prot", pro), ("cbc", pro)):
        values.setdefault(name, used * np.float64(PARAMETERS[name].default))


def _settle_leaf_angles(values: Values, in_degrees: bool) -> None:
    kind = values.pop("lidf", np.zeros(1, dtype=int))
    values["verhoef"] = verhoef = kind > 0
    advice = "Set lidf to campbell, or give Verhoef's lidf_a and lidf_b."
    refuse_rows(
        verhoef & in_degrees,
        "ala is a mean angle, which this lidf does not take",
        advice,
        cause="mean-angle-unused",
    )
    usual = np.array(
        [(PARAMETERS["lidf_a"].default, 0), LEAF_ANGLES["spherical"], *LEAF_ANGLES.values()], float
    )
    if "lidf_a" in values or "lidf_b" in values:
        usual[1] = 0
    a, b = values.setdefault("lidf_a", usual[kind, 0]), values.setdefault("lidf_b", usual[kind, 1])
    if (kind > 1).any():
        clash = (kind > 1) & ((a != usual[kind, 0]) | (b != usual[kind, 1]))
        refuse_rows(
            clash,
            "A named lidf is given other lidf_a or lidf_b",
            "Remove those, or use verhoef.",
            cause="named-lidf-differs",
        )
    advice = "For Verhoef's pair set lidf to verhoef; campbell takes only a mean angle of 0 to 90 degrees."
    refuse_rows(
        ~verhoef & ((a < 0) | (b != 0)), "lidf_a is negative or lidf_b is set", advice, cause="pair-unused"
    )
    advice = "Verhoef's pair must add up to at most 1. For a mean angle in degrees set lidf to campbell."
    refuse_rows(
        verhoef & (np.abs(a) + np.abs(b) > 1 + 1e-9),
        "|lidf_a| + |lidf_b| is above 1",
        advice,
        cause="pair-too-large",
    )
