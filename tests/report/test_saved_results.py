"""Saved results keep opening. The fixtures are never renewed, so nothing here pins any wording."""

import json

import pytest

from support import saved


def test_there_is_a_fixture_of_every_kind():
    assert {saved.load(name)["kind"] for name in saved.NAMES} == set(
        saved.SCHEMA["properties"]["kind"]["enum"])


@pytest.mark.parametrize("name", saved.NAMES)
def test_schema_1_loses_nothing_and_draws_the_same(draw, name):
    old = saved.load(name)
    new = json.loads(draw(old, "--json"))
    saved.validate(old)
    saved.validate(new)
    saved.assert_kept(old, new)
    assert draw(old, "--format", "html") == draw(new, "--format", "html")


@pytest.mark.parametrize("change", [
    lambda document: document.pop("findings"),
    lambda document: document["summary"].update(verdict="splendid"),
    lambda document: document["summary"]["bits_per_second"].update(mean="fast"),
    lambda document: document.update(kind="mesh"),
])
def test_the_schema_rejects_a_broken_document(change):
    document = saved.load("red-flag")
    change(document)
    with pytest.raises(saved.jsonschema.ValidationError):
        saved.validate(document)


def test_keys_of_a_later_version_are_ignored(draw):
    document = saved.load("red-flag")
    later = document | {"novelty": [1], "summary": document["summary"] | {"mood": "good"}}
    assert draw(later) == draw(document)


@pytest.mark.parametrize("command", [
    ["test"], ["test", "--mode", "rr"], ["sweep", "127.0.0.1", "--vary", "streams=1,2"],
    ["compare", "127.0.0.1", "127.0.0.1"],
], ids=" ".join)
def test_a_live_run_validates_and_is_drawn_again_alike(netproof, host, tmp_path, command):
    netproof.serve(host, "--bind", "127.0.0.1")
    result, page = tmp_path / "result.json", tmp_path / "page.html"
    done = host.run(netproof, *command, "--time", "0.1", "--trials", "2", "--no-probe",
                    "--save", result, "--html", page)
    assert done.returncode == 0, done.stderr
    saved.validate(json.loads(result.read_text()))
    assert netproof.run("report", result).stdout == done.stdout
    assert netproof.run("report", result, "--format", "html").stdout == page.read_text()
