"""Measures how often netproof is right about an emulated path. See docs/lab.md."""
