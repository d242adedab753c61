"""PROSPECT, SAIL, sampling designs and look-up tables."""
