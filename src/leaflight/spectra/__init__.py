"""Spectra, their bands and their cleaning."""
