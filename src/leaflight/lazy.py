"""Imports on first use, so that a command loads only the libraries it needs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def resolve(module: str, name: str) -> Any:
    """Import ``name`` from a module below ``leaflight``."""
    return getattr(import_module(f"leaflight.{module}"), name)


def lazy_names(homes: dict[str, str]) -> tuple[Callable[[str], Any], list[str]]:
    """A package's ``__getattr__`` and ``__all__``, from each public name and its module."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(name)
        return resolve(homes[name], name)

    return find, sorted(homes)
