"""The one way to assert a measured rate."""


def assert_rate(measured: float | None, *, above: float, wire: float) -> None:
    """A busy machine may lower a rate, so `above` can be generous. Nothing excuses a rate beyond
    the wire's, so `wire` is the link's own figure, with no allowance. All three share one unit."""
    assert measured is not None, "no rate was given"
    assert measured <= wire, f"{measured} is more than the wire's {wire}"
    assert measured > above, f"{measured} is not above {above}"
