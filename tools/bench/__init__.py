"""netproof beside its peers, in alternating runs on a veth pair. See docs/testing.md."""
