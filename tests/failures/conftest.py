import pytest

import lab
from support.faces import Face
from support.waiting import wait_until


@pytest.fixture(params=["netproof", "netperf"])
def face(request, netproof, compat):
    return Face(request.param == "netproof", netproof, compat)


@pytest.fixture
def serving(network, netproof, compat):
    """Brings a topology up with a server. When the test ends, that server must have no process
    left over and, unless the test ended it, must still serve."""
    started = []

    def serve(topology=None, *flags):
        net = network(topology or lab.pair(lab.ethernet(20 * lab.MBIT)))
        net.daemon = netproof.serve(net.server, *flags)
        started.append(net)
        return net

    yield serve
    for net in started:
        if net.daemon.process.poll() is None:
            wait_until(lambda: net.server.processes() == [net.daemon.process.pid], 10)
            done = compat.run(net.server, "-H", "127.0.0.1", "-t", "TCP_RR", "-l", -3)
            assert done.returncode == 0
