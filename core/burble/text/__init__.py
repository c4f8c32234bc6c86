"""Pure functions over text: splitting it, cleaning it and matching phrases in it."""
