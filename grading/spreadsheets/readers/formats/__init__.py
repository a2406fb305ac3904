"""Stage 1: parse each file format into sheets of cells, with no knowledge of students or marks."""
