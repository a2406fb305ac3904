"""Benchmarks Gradebands against the script that an instructor would otherwise write. See docs/performance.md."""
