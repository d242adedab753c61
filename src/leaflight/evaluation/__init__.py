"""Nested scores, intervals, the domain check and attributions."""
