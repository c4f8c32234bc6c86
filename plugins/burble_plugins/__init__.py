"""Burble's own plugins. They use only the public API, like anyone's."""
