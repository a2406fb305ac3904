"""The forms of the import preview and of its undo page."""
