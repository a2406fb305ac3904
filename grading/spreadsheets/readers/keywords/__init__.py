"""Column titles, row labels and status words, by language and LMS. They are compared after `cells.fold_text`."""
