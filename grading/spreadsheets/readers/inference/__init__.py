"""Stage 3: infer the mark columns, and the name, maximum and weight of each."""
