"""Errors and notices, told apart by their codes and fields, so that rewording one breaks no test."""

import re

import pytest

from leaflight._utils.errors import LeaflightError
from leaflight._utils.run import Run


def mentions(message, text):
    """Tell whether a message holds this text, and not just as a part of a longer word or number."""
    start, end = (r"\b" if character.isalnum() else "" for character in (text[0], text[-1]))
    return bool(re.search(start + re.escape(text) + end, message))


def refused_as(code, *, naming=(), kind=LeaflightError, **facts):
    """Expect an error with this code, as ``pytest.raises`` does.

    ``facts`` are its ``option``, its ``choices`` or any of its fields. ``naming`` is a text, or a list of
    texts, that the message must hold: the user's own file, row, column or value, and never its wording.
    """

    def is_as_expected(error):
        found = {"code": error.code, "option": error.option, "choices": error.choices, **error.fields}
        expected = {"code": code, **facts}
        assert {name: found.get(name) for name in expected} == expected, str(error)
        for text in [naming] if isinstance(naming, str) else naming:
            assert mentions(str(error), text), f"{text!r} is not named in: {error}"
        return True

    return pytest.raises(kind, check=is_as_expected)


@pytest.fixture
def heard():
    """``heard(code)`` lists the notices of that code so far; ``heard(code, notes)``, those in the notes."""
    notices = []

    def with_code(code, notes=None):
        found = [notice for notice in notices if notice.code == code]
        return found if notes is None else [notice for notice in found if notice.text in notes]

    with Run(on_notice=notices.append):
        yield with_code
