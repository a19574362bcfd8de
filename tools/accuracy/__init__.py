"""Measures how often netproof names the fault of an emulated link. See docs/causes.md."""
