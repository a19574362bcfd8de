import json

import pytest


@pytest.fixture
def draw(netproof, tmp_path):
    """Standard output of `netproof report` on documents, which may be failed ones."""

    def run(documents, *args):
        paths = []
        for document in documents if isinstance(documents, list) else [documents]:
            paths.append(tmp_path / f"document-{len(paths)}.json")
            paths[-1].write_text(json.dumps(document))
        done = netproof.run("report", *paths, *args)
        assert done.returncode in (0, 1) and done.stdout, done.stderr
        return done.stdout

    return run
