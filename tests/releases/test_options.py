"""Every option that a release lists in its help is still accepted."""

import itertools
import re

import pytest

# Values to try, by an option's name or else by the word that stands for its value in the help.
SAMPLES = {
    "A-B": "1-2", "ADDR": "127.0.0.1", "CIDR": "127.0.0.0/8", "COMMAND": "true", "FILE": "file",
    "GOAL": "90%", "KEY=V1,V2": "streams=1,2", "LOCAL,REMOTE": "0,0", "NAME": "reno",
    "PATH": "netproof", "RATE": "10M", "SIZE": "2K", "TIME": "1ms", "TOS": "ef",
    "MODE": "stream rr connect", "UNIT": "Mbit/s Gbit/s MB/s MiB/s",
    "FORMAT": "text markdown csv html prometheus json", "--user": "nobody",
}
# The parser stops at the first fault, so one that it finds here shows that it took all before.
LAST = "--no-such-option"


def listed(help_text):
    """Each spelling of each option, and the word that stands for its value."""
    rows = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)?)(?: (\S+))?", help_text, re.M)
    return [(name, value) for names, value in rows for name in names.split(", ")]


def test_each_command_takes_its_released_options(host, old, new, tmp_path):
    commands = set(re.findall(r"^  ([a-z]+)  ", old.netproof.run("--help").stdout, re.M))
    assert "test" in commands
    for command in sorted(commands - {"netperf", "netserver"}):
        options = listed(old.netproof.run(command, "--help").stdout)
        assert options
        words = [word for name, value in options
                 for sample in SAMPLES.get(name, SAMPLES.get(value, "1")).split()
                 for word in ([name, sample] if value else [name])]
        for version, excluded in itertools.product((old, new), ("-4", "-6")):
            done = host.run(version.netproof, command, *(w for w in words if w != excluded), LAST,
                            cwd=tmp_path)
            assert done.returncode == 2 and LAST in done.stderr, (command, done.stderr)


@pytest.mark.parametrize("program, before", [("netperf", []), ("netperf", ["--"]),
                                             ("netserver", [])], ids=["global", "test", "server"])
def test_netperfs_names_take_their_released_options(host, old, new, tmp_path, program, before):
    def answer(version, *words):
        done = host.run(version.netproof, program, *before, *words, "-h", cwd=tmp_path)
        return done.returncode, done.stdout + done.stderr

    options = listed(answer(old)[1])
    assert options and "invalid option" in answer(new, "-%")[1]
    for name, value in options:
        words = [name, "1"] if value else [name]
        (was, _), (now, text) = answer(old, *words), answer(new, *words)
        assert now == was and "invalid option" not in text, (name, text)
