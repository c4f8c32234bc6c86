"""Help for testing plugins and adapters: `chat`, `contract`, and the `conversation` fixture."""
