import pytest

import lab
from interop.pairings import Pairing, together
from lab import paths
from support.programs import Netperf


@pytest.fixture(scope="module")
def pairings(module_network, stock, tmp_path_factory):
    """Stock with stock, then the three pairings that involve netproof, each on its own loopback."""
    folder = paths.build_folder() / "compat"
    ours = Netperf(folder / "netperf", folder / "netserver", tmp_path_factory.getbasetemp())
    sides = [("stock to stock", stock, stock), ("ours to stock", ours, stock),
             ("stock to ours", stock, ours), ("ours to ours", ours, ours)]
    hosts = [module_network(lab.isolated()).host for _ in sides]

    def bring_up(index):
        name, client, server = sides[index]
        server.serve(hosts[index])
        return Pairing(name, client, hosts[index])

    return together(bring_up, range(len(sides)))
