import json

import pytest


@pytest.fixture
def draw(netproof, tmp_path):
    """Standard output of `netproof report` on documents, which may be failed ones."""

    def run(documents, *args):
        paths = []
        documents = documents if isinstance(documents, list) else [documents]
        for document in documents:
            paths.append(tmp_path / f"document-{len(paths)}.json")
            paths[-1].write_text(json.dumps(document))
        done = netproof.run("report", *paths, *args)
        failed = any(document["error"] for document in documents)
        assert done.returncode == int(failed) and done.stdout, done.stderr
        return done.stdout

    return run
