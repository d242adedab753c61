"""Limits on input size, set well above real use, so that a mistake is refused before memory runs out."""

from leaflight._utils.errors import LeaflightError

LIMITS = {
    "bands": 20_000,
    "scans": 20_000_000,
    "labelled samples": 100_000,
    "plots in a trial": 3_000,
    "treatments in a trial": 1_500,
    "plots × dates in a trial with missing lab values": 4_000,
    "plots in a season model": 10_000,
    "flights in a season model": 100,
    "numbers in a season model": 100_000_000,
    "plots × dates in a table of curves": 20_000_000,
    "design rows": 1_000_000_000,
    "plots in a grid": 100_000,
    "characters in a formula": 1_000,
    "bytes in an unpacked model file": 1_000_000_000,
    "bytes of text in a model file": 20_000_000,  # parsing JSON can take thirty times as much memory
    "numbers that a model needs for one sample": 30_000_000,
    "numbers that a model derives from its file": 100_000_000,
}


def check_limit(what: str, count: int) -> None:
    """Refuse a count above its entry in ``LIMITS``."""
    if count > LIMITS[what]:
        raise LeaflightError(
            f"Found {count:,} {what}; the limit is {LIMITS[what]:,}.",
            code="over-limit",
            what=what,
            count=count,
            limit=LIMITS[what],
        )
