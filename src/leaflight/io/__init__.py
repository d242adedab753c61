"""Readers, the join to lab values, and writers."""
