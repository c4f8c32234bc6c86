"""The files that people train from, saves, and parsers that adapters share with them."""
