"""Dates in any usual spelling. Day and month are told apart by evidence, or the user is asked."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import pandas as pd

from leaflight.errors import LeaflightError
from leaflight.io.cells import texts

ORDERS = ("mdy", "dmy", "ymd")

_MONTHS = (
    "jan|ene|gen", "feb|fev|fév", "mar|mär|mrz|mrt", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu",
    "jul|juil|lug", "aug|ago|aoû|aou", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic|déc",
)  # fmt: skip
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-zéû]*"
_YEAR, _GAP = r"(?:19|20)\d\d", r"[-/._, ]"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"

# Each spelling, and the orders in which its three parts may stand; none where they are named.
_SPELLINGS = [
    (re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE), orders)
    for pattern, orders in (
        (rf"(?P<y>{_YEAR})[-/._ 年년] ?(?P<m>\d\d?)[-/._ 月월] ?(?P<d>\d\d?)[日일]?", ()),
        (rf"(?P<y>{_YEAR})(?P<m>[01]\d)(?P<d>[0-3]\d)", ()),
        (rf"(?P<y>{_YEAR}){_GAP}?(?P<m>{_NAME}){_GAP}?{_DAY}", ()),
        (rf"{_DAY}{_GAP}*(?P<m>{_NAME}){_GAP}*(?P<y>{_YEAR}|\d\d)", ()),
        (rf"(?P<m>{_NAME}){_GAP}*{_DAY}{_GAP}+(?P<y>{_YEAR})", ()),
        (rf"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>{_YEAR})", ()),
        (rf"(\d\d?)[-/._](\d\d?)[-/._]({_YEAR})", ("mdy", "dmy")),
        (rf"(\d\d)(\d\d)({_YEAR})", ("mdy", "dmy")),
        (r"(\d\d?)/(\d\d?)/(\d\d)", ("mdy", "dmy")),
        (r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)", ()),
        (r"(\d\d)-?(\d\d)-?(\d\d)", ORDERS),
    )
]
_SURE_SPELLINGS = 8  # inside a longer name, the later ones could be any number
_CLOCK = re.compile(
    r"[T ,]*(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?(?:Z|UTC|[+-][\d:]+)?", re.I
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+", re.IGNORECASE)


def is_date_name(name: str) -> bool:
    """Whether a column's name says that it holds dates."""
    return bool(re.search(r"(?<!candi)(?<!vali)date(?![sd])|datum|fecha|日期|^day$", name, re.IGNORECASE))


def _day(parts: dict[str, str]) -> datetime:
    names = (number for number, name in enumerate(_MONTHS, 1) if re.match(name, parts["m"], re.IGNORECASE))
    year = int(parts["y"])
    if year < 100:
        year += 2000 if year < 70 else 1900
    return datetime(year, next(names, 0) or int(parts["m"]), int(parts["d"]))


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, datetime]:
    """What a date, with or without a time of day, means in each of the ``ORDERS`` that it allows."""
    text, clock = _WEEKDAY.sub("", unicodedata.normalize("NFKC", text).strip()), timedelta()
    if re.fullmatch(r"[3-5]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days
        return dict.fromkeys(ORDERS, datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400)))
    if found := _CLOCK.search(text):
        hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
        clock = timedelta(hours=hour, minutes=int(found[2]), seconds=int(found[3] or 0))
        text = text[: found.start()] + text[found.end() :]
    result: dict[str, datetime] = {}
    for spelling, orders in _SPELLINGS:
        if not result and (found := spelling.fullmatch(text)):
            for order in orders or ORDERS:
                with suppress(ValueError):
                    result[order] = (
                        _day(found.groupdict() or dict(zip(order, found.groups(), strict=True))) + clock
                    )
    return result


def date_in(name: str) -> str:
    """The part of a folder's or file's name that is a date, or nothing."""
    for spelling, _ in _SPELLINGS[:_SURE_SPELLINGS]:
        for found in spelling.finditer(name):
            if readings(found[0]):
                return found[0]
    return ""


def parse_dates(values: pd.Series, order: str | None = None, like: Iterable[Any] = ()) -> pd.Series:
    """The values as datetime64, NaT where blank.

    Where day and month could be swapped, ``order`` (``dmy``, ``mdy`` or ``ymd``) decides, or else the
    only order that gives any of the days in ``like``.
    """
    if pd.api.types.is_datetime64_any_dtype(values):
        return values.dt.tz_localize(None)
    written = pd.Series(texts(values), values.index, dtype=object, name=values.name)
    meanings = {}
    for text in filter(None, written.unique()):
        meanings[text] = readings(text)
        if not meanings[text]:
            raise LeaflightError(
                f"'{text}' in column '{values.name}' is not a date. Write it like 2025-05-14."
            )
    orders = [name for name in ORDERS if all(name in meaning for meaning in meanings.values())]
    choices = {tuple(meaning[name] for meaning in meanings.values()) for name in orders}
    if order in orders:
        choices = {tuple(meaning[order] for meaning in meanings.values())}
    elif len(choices) > 1:
        known = {day.date() for day in like if pd.notna(day)}
        choices = {days for days in choices if known & {day.date() for day in days}} or choices
    if len(choices) != 1:
        example = next(
            text
            for text, meaning in meanings.items()
            if len({*map(meaning.get, ORDERS[:2])}) > 1 or len({*meaning.values()}) > 1
        )
        problem = (
            "could have the day or the month first" if choices else "is in another order than other dates"
        )
        raise LeaflightError(
            f"'{example}' in column '{values.name}' {problem}. Write dates like 2025-05-14"
            + (", or pass --date-order dmy or --date-order mdy." if choices else ".")
        )
    return pd.to_datetime(written.map(dict(zip(meanings, choices.pop(), strict=True)))).astype(
        "datetime64[us]"
    )


def iso_dates(values: pd.Series, order: str | None = None, like: Iterable[Any] = ()) -> pd.Series:
    """Dates as text in one spelling, ``2025-05-14``; left as they are if they are not clearly dates."""
    try:
        dates = parse_dates(values, order, like)
    except LeaflightError:
        return values
    return pd.Series(texts(dates), values.index, name=values.name).where(dates.notna()).infer_objects()
