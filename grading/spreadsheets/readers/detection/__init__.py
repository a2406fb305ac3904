"""Stage 2: detect the sheet, header, identity columns, student rows and candidate mark columns."""
