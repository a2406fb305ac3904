"""The limits on a file's size."""

from grading.rules.gradebook import MAX_STUDENT_COUNT

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 50 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_COLUMN_COUNT = 1_000
MAX_ROW_BYTES = 2 * MEGABYTE
MAX_ROW_COUNT = MAX_STUDENT_COUNT + 2_000  # allows for titles, headers and summaries
MAX_CELL_COUNT = 30_000_000  # only a file with repeated cells can reach it within MAX_FILE_BYTES
