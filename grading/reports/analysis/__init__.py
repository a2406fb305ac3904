"""Diagnostics of a graded class. Each analysis is a function from `Results` to its findings; none sets a grade."""
