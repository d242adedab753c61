"""The row by which a step is offered under a name. It imports nothing heavy, so help can list the rows."""

from typing import Any, NamedTuple

from leaflight.lazy import resolve


class Entry(NamedTuple):
    """``home`` is ``module:Class`` below ``leaflight``; ``settings`` are the constructor's arguments."""

    home: str
    summary: str
    settings: dict[str, Any] | None = None

    def build(self, **settings: Any) -> Any:
        return resolve(*self.home.split(":"))(**{**(self.settings or {}), **settings})
