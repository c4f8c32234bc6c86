"""Plain data, which every other part imports."""
