"""Writers from results to file content. `formats.write_export` is the entry point."""
