"""The model as a plain library: no bot, database or event loop."""
