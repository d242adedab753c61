"""The networks that a method's name can end in."""

from leaflight.core.catalog import Entry

NETWORKS: dict[str, Entry] = {}
