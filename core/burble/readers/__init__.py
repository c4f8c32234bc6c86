"""Reads the files that people train from. Each format is a `Reader` behind an entry point."""
