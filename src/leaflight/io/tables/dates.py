"""Dates in any usual spelling. Day and month are told apart by evidence, or the user is asked."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import pandas as pd
from dateutil import parser

from leaflight._utils.errors import LeaflightError
from leaflight._utils.run import option
from leaflight.io.tables.cells import texts

ORDERS = ("mdy", "dmy", "ymd")

# In English, German, French, Spanish, Italian and Portuguese.
_MONTH_NAMES = """\
january januar janvier enero gennaio janeiro
february februar février febrero febbraio fevereiro
march märz mrz mars marzo março
april avril abril aprile
may mai mayo maggio maio
june juni juin junio giugno junho
july juli juillet julio luglio julho
august août agosto
september septembre septiembre settembre setembro
october oktober octobre octubre ottobre outubro
november novembre noviembre novembro
december dezember décembre diciembre dicembre dezembro"""


class _Languages(parser.parserinfo):
    """The months for dateutil. Any first three or more letters of a name will do."""

    MONTHS = [  # noqa: RUF012
        tuple(name[:length] for name in names.split() for length in range(3, len(name) + 1))
        for names in _MONTH_NAMES.splitlines()
    ]


_PARSER = parser.parser(_Languages())
_YEAR = r"(?:19|20)\d\d"
# Dates in figures, each with its format in the orders that it allows. dateutil would swap day and month
# unasked, and would take a plot such as 1-2-10 for a date.
_IN_FIGURES = {
    rf"({_YEAR})[-/._ 年년] ?(\d\d?)[-/._ 月월] ?(\d\d?)[日일]?": dict.fromkeys(ORDERS, "%Y %m %d"),
    rf"({_YEAR})(\d\d)(\d\d)": dict.fromkeys(ORDERS, "%Y %m %d"),
    rf"(\d\d?)\. ?(\d\d?)\. ?({_YEAR})": dict.fromkeys(ORDERS, "%d %m %Y"),
    r"(\d\d?)\. ?(\d\d?)\. ?(\d\d)": dict.fromkeys(ORDERS, "%d %m %y"),
    rf"(\d\d?)[-/_](\d\d?)[-/_]({_YEAR})": {"mdy": "%m %d %Y", "dmy": "%d %m %Y"},
    rf"(\d\d)(\d\d)({_YEAR})": {"mdy": "%m %d %Y", "dmy": "%d %m %Y"},
    r"(\d\d?)/(\d\d?)/(\d\d)": {"mdy": "%m %d %y", "dmy": "%d %m %y"},
    r"(\d\d)-?(\d\d)-?(\d\d)": {"mdy": "%m %d %y", "dmy": "%d %m %y", "ymd": "%y %m %d"},
}
_ANY_IN_FIGURES = re.compile("|".join(_IN_FIGURES))
_WORD, _DAY = r"[^\W\d_]{3,10}", r"(?:[0-2]?\d|3[01])"
_WITH_MONTH_NAME = re.compile(rf"{_YEAR} {_WORD} {_DAY}|{_DAY} {_WORD} ({_YEAR}|\d\d)|{_WORD} {_DAY} {_YEAR}")
# Within a longer name only full spellings count: 2025_1_3 may be a year, a block and a plot.
_IN_NAME = re.compile(
    rf"(?<!\d)(?=({_YEAR}([-./]?)\d\d\2\d\d|\d\d([-.]?)\d\d\3{_YEAR}"
    rf"|\d\d?[-. ]?{_WORD}[-. ]?{_YEAR}|{_YEAR}年\d\d?月\d\d?日?)(?!\d))"
)
_CLOCK = re.compile(
    r"[T ,]*(\d\d?:\d\d(?::\d\d)?)(?:[.,]\d+)? ?(?:([ap])\.?m\.?)? ?(?:Z|UTC|[+-][\d:]+)?", re.I
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:$|[ T]\d\d?:\d\d)")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+", re.IGNORECASE)


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[str, datetime]:
    """Work out what a date, with or without a time of day, means in each of the ``ORDERS`` that it allows."""
    text = _WEEKDAY.sub("", unicodedata.normalize("NFKC", text).strip())
    if re.fullmatch(r"[3-5]\d{4}(\.\d+)?", text):  # a spreadsheet's count of days
        return dict.fromkeys(ORDERS, datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400)))
    clock = _CLOCK.search(text)
    if clock is None:
        return _days(text)
    days = _days(text.replace(clock[0], ""))
    try:
        time = _PARSER.parse(clock[1] + (clock[2] or ""), datetime.min).time()
    except ValueError:
        return {}
    return {order: datetime.combine(day, time) for order, day in days.items()}


@lru_cache(maxsize=4096)
def _days(text: str) -> dict[str, datetime]:
    days: dict[str, datetime] = {}
    if _ANY_IN_FIGURES.fullmatch(text):
        for spelling, formats in _IN_FIGURES.items():
            if not days and (found := re.fullmatch(spelling, text)):
                for order, format in formats.items():
                    with suppress(ValueError):
                        days[order] = datetime.strptime(" ".join(found.groups()), format)
        return days
    words = " ".join(re.findall(r"\d+|[^-/._, \d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
    if _WITH_MONTH_NAME.fullmatch(words) and any(map(_PARSER.info.month, words.split())):
        with suppress(ValueError):
            days = dict.fromkeys(ORDERS, _PARSER.parse(words, datetime.min, dayfirst=True))
    return days


def date_in(name: str) -> str:
    """Return the part of a folder's or file's name that is a date, or nothing."""
    if re.search(_YEAR, name) and not name.isdigit() and readings(name):
        return name
    return next((found[1] for found in _IN_NAME.finditer(name) if readings(found[1])), "")


def parse_dates(values: pd.Series, order: str | None = None, like: Iterable[Any] = ()) -> pd.Series:
    """Convert values to datetime64, NaT where blank.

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
                f"'{text}' in column '{values.name}' is not a date. Write it like 2025-05-14.",
                code="not-a-date",
            )
    orders = [name for name in ORDERS if all(name in meaning for meaning in meanings.values())]
    choices = {tuple(meaning[name] for meaning in meanings.values()) for name in orders}
    if order in orders:
        choices = {tuple(meaning[order] for meaning in meanings.values())}
    elif len(choices) > 1:
        known = {day.date() for day in like if pd.notna(day)}
        choices = {days for days in choices if known & {day.date() for day in days}} or choices
    if len(choices) != 1:
        example = max(meanings, key=lambda text: (len(set(meanings[text].values())), -len(meanings[text])))
        where = f"'{example}' in column '{values.name}'"
        if not choices:
            raise LeaflightError(
                f"{where} is in another order than other dates. Write dates like 2025-05-14.",
                code="date-orders-mixed",
            )
        raise LeaflightError(
            f"{where} could have the day or the month first. Write dates like 2025-05-14, or give "
            f"{option('date_order', 'dmy')} or {option('date_order', 'mdy')}.",
            code="date-order-unclear",
            option="date_order",
            choices=("dmy", "mdy"),
        )
    days = dict(zip(meanings, choices.pop(), strict=True))
    return pd.to_datetime(written.map(days)).astype("datetime64[us]")


def utc_offsets(times: pd.Series) -> pd.Series:
    """Read the hours ahead of UTC from times that end in ``Z`` or ``+02:00``, with NaN for others."""
    written = pd.Series(texts(times), times.index, dtype=object).str.replace(r" ?(Z|UTC)$", "+00", regex=True)
    zone = written.str.extract(r":\d\d(?:[.,]\d+)? ?([+-])(\d\d):?(\d\d)?$")
    hours = zone[1].astype(float) + zone[2].astype(float).fillna(0) / 60
    return hours.where(zone[0] != "-", -hours)


def iso_dates(values: pd.Series, order: str | None = None, like: Iterable[Any] = ()) -> pd.Series:
    """Spell dates as ``2025-05-14``, or leave them as they are if they are not clearly dates."""
    try:
        dates = parse_dates(values, order, like)
    except LeaflightError:
        return values
    return pd.Series(texts(dates), values.index, name=values.name).where(dates.notna()).infer_objects()


def holds_dates(column: pd.Series) -> bool:
    """Tell whether a typed column holds calendar dates, with or without a time of day."""
    if column.dtype.kind != "O":
        return column.dtype.kind == "M"
    values = column.dropna()
    dated = (
        _ISO.match(str(value)) for part in (values.iloc[:1], values) for value in part.unique() if value != ""
    )
    return bool((values.iloc[:1] != "").any()) and all(dated)
