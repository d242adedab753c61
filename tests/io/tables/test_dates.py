from datetime import date

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from support.messages import refused_as

from leaflight.io.tables.dates import date_in, parse_dates

SPELLINGS = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%a %d %B %Y",
    "%Y-%m-%dT00:00:00Z",
]


def parsed(*values, **settings):
    return [
        str(day)[:19].removesuffix(" 00:00:00")
        for day in parse_dates(pd.Series(values, name="date"), **settings)
    ]


@given(st.dates(date(1990, 1, 1), date(2060, 1, 1)), st.sampled_from(SPELLINGS))
def test_unambiguous_spellings(day, spelling):
    assert parsed(day.strftime(spelling), (day - date(1899, 12, 30)).days) == [day.isoformat()] * 2


def test_other_languages_times_and_blanks():
    assert parsed("2025年5月3日", "3. Mai 2025", "3 juillet 2025", None) == [
        "2025-05-03",
        "2025-05-03",
        "2025-07-03",
        "NaT",
    ]
    assert parsed("5/27/2025 12:39:32 AM", "5/3/2025 1:05PM") == [
        "2025-05-27 00:39:32",
        "2025-05-03 13:05:00",
    ]


def test_day_and_month_are_settled_by_evidence_or_refused():
    assert parsed("03/04/2025", "13/04/2025")[0] == parsed("03/04/2025", order="dmy")[0] == "2025-04-03"
    assert parsed("03/04/2025", like=[pd.Timestamp("2025-03-04")]) == ["2025-03-04"]
    for values, refusal in (
        (
            ["03/04/2025"],
            refused_as("date-order-unclear", option="date_order", naming=["'03/04/2025'", "'date'"]),
        ),
        (["13/04/2025", "04/13/2025"], refused_as("date-orders-mixed")),
        (["heading"], refused_as("not-a-date")),
        ([2025], refused_as("not-a-date")),
        (["2025-02-30"], refused_as("not-a-date")),
    ):
        with refusal:
            parsed(*values)


def test_dates_inside_names():
    names = ["wheat_2025-05-14_am", "20250514", "Spectrum00012", "K000100001", "2025_1_3_P1_maize_01"]
    assert list(map(date_in, names)) == ["2025-05-14", "20250514", "", "", ""]
