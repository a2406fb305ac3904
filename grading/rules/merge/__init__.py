"""Matching, merging, diffing and reverting gradebooks."""
