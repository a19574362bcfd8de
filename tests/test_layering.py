"""The layering check passes a sound tree, and names each kind of breach."""
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "layering"
SOUND = {
    "base/text.h": 'struct phrase { int a; }; /* time(NULL) */ char *s = "struct peer { poll(";',
    "model/spec.h": '#include "base/text.h"',
    "net/io.h": '#include "model/spec.h"\nstruct peer { int fd; }; int fd = socket(0, 0, 0);',
    "main.c": '#include "net/io.h"',
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)
    return done.returncode, done.stderr


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


def test_an_empty_tree_fails(tmp_path):
    assert check(tmp_path, {}) == (1, f"{tmp_path} holds no source\n")


@pytest.mark.parametrize("name, text, message", [
    ("report/a.c", '#include "net/io.h"', "includes net/io.h, of a higher layer"),
    ("report/a.c", '#include "../net/io.h"', "not a path from the source's root"),
    ("base/a.c", '#include "model/spec.h"', "a cycle between folders"),
    ("extras/a.c", "", "its folder is in no layer"),
    ("net/a.c", "struct phrase { int b; };", "struct phrase is also defined in base/text.h"),
    ("diagnose/a.c", "long now = time(NULL);", "calls time() in a pure layer"),
    ("import/a.c", "int fd = socket(0, 0, 0);", "calls socket() in a pure layer"),
])
def test_a_breach_is_named(tmp_path, name, text, message):
    status, errors = check(tmp_path, SOUND | {name: text})
    assert status == 1
    assert message in errors
