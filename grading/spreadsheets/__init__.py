"""Parses files into a gradebook, and serialises results into files."""
