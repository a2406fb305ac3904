"""The department's site: the review queue, read-only records, and accounts."""
