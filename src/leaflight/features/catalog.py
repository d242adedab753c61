"""The feature steps that a method's name can hold."""

from leaflight.core.catalog import Entry

STEPS: dict[str, Entry] = {}
