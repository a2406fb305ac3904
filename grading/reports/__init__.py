"""Read-only views of results: flags, summaries, explanations, analysis and charts."""
