"""What the author of a plugin or an adapter touches."""
