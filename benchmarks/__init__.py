"""Timings and reply quality, beside the peers. See docs/performance.md."""
