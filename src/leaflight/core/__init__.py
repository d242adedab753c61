"""Folds, metrics, the PLS solver and what fitted steps are made of."""
