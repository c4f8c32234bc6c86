"""Burble's own adapters. They only translate between a platform and the bot."""
