"""Transforms, indices, band pairs and band selectors."""
