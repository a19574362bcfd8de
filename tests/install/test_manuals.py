"""The manuals and completions, against the program's own option tables."""

import json
import os
import pty
import re
import select
import shlex
import subprocess
import time
from pathlib import Path

import pytest

from support.programs import tool

ROOT = Path(__file__).resolve().parents[2]
COMPLETION = ROOT / "packaging/completion"


@pytest.fixture
def commands(build):
    return json.loads(subprocess.check_output([build / "option-tables"]))


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def rendered(page):
    text = subprocess.check_output([tool("mandoc"), "-Tascii", "-Owidth=500", ROOT / "man" / page],
                                   text=True)
    return re.sub(".\b", "", text)


def bash_offers(*words, cwd=None):
    script = (f"source {shlex.quote(str(COMPLETION / 'netproof.bash'))}; "
              'COMP_WORDS=(netproof "$@"); COMP_CWORD=$#; _netproof; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    offers = subprocess.check_output(["bash", "-c", script, "bash", *words], text=True, cwd=cwd)
    return set(offers.splitlines()) - {""}


def test_the_generated_parts_are_current(build):
    done = subprocess.run([ROOT / "scripts/manuals", "--check", build],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_manuals_are_clean():
    done = subprocess.run([tool("mandoc"), "-Tlint", *ROOT.glob("man/*.1")], capture_output=True,
                          text=True, cwd=ROOT / "man")
    # One remark depends on the machine's clock.
    faults = [line for line in (done.stdout + done.stderr).splitlines()
              if "date in the future" not in line]
    assert not faults


def test_help_manual_and_bash_name_the_same_options(netproof, commands):
    manual = long_options(rendered("netproof.1"))
    for command in commands:
        tabled = {f"--{option['name']}" for group in command["groups"]
                  for option in group["options"] if option["name"]}
        assert tabled and tabled <= manual
        assert tabled <= long_options(netproof.run(command["name"], "--help").stdout)
        assert bash_offers(command["name"], "--") == tabled | {"--help"}


def test_bash_completes_commands_choices_and_files(tmp_path):
    (tmp_path / "two words.json").touch()
    assert bash_offers("te") == {"test"}
    assert bash_offers("test", "--mode", "") == {"stream", "rr", "connect"}
    assert bash_offers("test", "--mode", "=", "r") == {"rr"}
    assert bash_offers("test", "--save", "t", cwd=tmp_path) == {"two words.json"}
    assert bash_offers("report", "", cwd=tmp_path) == {"two words.json"}
    assert bash_offers("test", "--streams", "", cwd=tmp_path) == set()


def test_zsh_completes_at_a_prompt(tmp_path):
    completions = {"che": "check", "test --bid": "test --bidir", "report sa": "report saved.json",
                   "test --mode co": "test --mode connect", "serve --da": "serve --data-ports="}
    (tmp_path / "saved.json").touch()
    (tmp_path / ".zshrc").write_text(
        f"fpath=({shlex.quote(str(COMPLETION))} $fpath); autoload compinit; compinit -u -D\n"
        "show() { print \"<<$BUFFER>>\" }; zle -N show; bindkey '^G' show; PS1=ready\n")
    terminal, far_end = pty.openpty()
    with subprocess.Popen([tool("zsh"), "-d", "-i"], stdin=far_end, stdout=far_end, stderr=far_end,
                          cwd=tmp_path, env={"ZDOTDIR": tmp_path, "TERM": "vt100"},
                          start_new_session=True) as shell:
        try:
            read_until(terminal, "ready")
            for typed, completed in completions.items():
                os.write(terminal, f"\x15netproof {typed}\t\a".encode())
                assert read_until(terminal, "<<netproof (.*?) ?>>")[1] == completed
        finally:
            shell.kill()
            os.close(terminal)
            os.close(far_end)


def read_until(terminal, pattern):
    seen, deadline = "", time.monotonic() + 30
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found
