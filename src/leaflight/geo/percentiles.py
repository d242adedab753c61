"""A percentile as users type it, for the reference of a map or of its zones."""

import re

from leaflight._utils.errors import LeaflightError
from leaflight._utils.run import option

_PERCENTILE = re.compile(
    r"(?i)(?:p|percentile)[\s:=]*(\d+(?:[.,]\d+)?)|(\d+(?:[.,]\d+)?)\s*(?:%|(?:th|st|nd|rd)?\s*percentile|th)"
)


def percentile_in(text: str) -> float | None:
    """Read the number in a text that says it is a percentile. A bare number does not say so.

    >>> [percentile_in(text) for text in ("95%", "p95", "95th", "95")]
    [95.0, 95.0, 95.0, None]
    """
    found = _PERCENTILE.fullmatch(text)
    return float((found[1] or found[2]).replace(",", ".")) if found else None


def checked_percentile(number: float) -> float:
    """Refuse a percentile that is out of range, or that was given as a fraction."""
    if not 1 <= number <= 100:
        raise LeaflightError(
            f"A percentile lies between 1 and 100, as in {option('reference', '95%')}, not at {number:g}.",
            code="bad-reference",
            option="reference",
            cause="bad-percentile",
        )
    return number
