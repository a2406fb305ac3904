"""The grading rules, in plain Python: a gradebook and settings in, results out."""
