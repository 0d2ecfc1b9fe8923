"""The man page and the completions, in the programs that read them."""

import os
import pty
import select
import shlex
from pathlib import Path

import pytest
from harness import ktrace, run
from manual import help_of_each_command, options_in

COMPLETIONS = [
    ("ktrace fin", "findings"),
    ("ktrace --det", "--detail"),
    ("ktrace --vers", "--version"),
    ("ktrace bench bui", "build"),
    ("ktrace bench --qu", "--quick"),
    ("ktrace bench --quick bui", "build"),
    ("ktrace bench --against unusu", "unusual.db"),
    ("ktrace --detail sa", "sampled"),
    ("ktrace report --by comp", "compile"),
    ("ktrace live --on-", "--on-rotate"),
    ("ktrace export --format pe", "perfetto"),
    ("ktrace generate z", "zsh"),
    ("ktrace report unusu", "unusual.db"),
    ("ktrace -q -- readli", "readlink"),
]
SHELLS = {
    "bash": (["bash", "--norc"], ". /usr/share/bash-completion/bash_completion; . ./_ktrace"),
    "zsh": (["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}


def test_the_man_page_formats_cleanly_and_has_every_option():
    page = ktrace("generate", "man").stdout
    done = run(
        "man", "--warnings", "-l", "-", input=page, env=os.environ | {"MANWIDTH": "300", "LC_ALL": "C"}
    )
    assert (done.returncode, done.stderr) == (0, "")
    flags = {flag for text in help_of_each_command().values() for flag in options_in(text)}
    assert len(flags) > 30 and [flag for flag in flags if flag not in done.stdout] == []


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(shell):
    Path("_ktrace").write_text(ktrace("generate", shell).stdout)
    Path("unusual.db").touch()
    command, setup = SHELLS[shell]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(command[0], command, os.environ | {"TERM": "xterm", "HISTFILE": ""})

    def enter(line, number):
        os.write(terminal, f"{line}; echo done $(({number} + 1000))\n".encode())
        shown = b""
        while f"done {number + 1000}".encode() not in shown:
            assert select.select([terminal], [], [], 60)[0], shown
            shown += os.read(terminal, 4096)

    enter(f'{setup}; ktrace() {{ echo "ktrace $*" >>typed; }}', 0)
    for number, (start, _) in enumerate(COMPLETIONS, 1):
        enter(start + "\t", number)
    os.close(terminal)
    os.waitpid(pid, 0)
    assert [shlex.split(line)[-1] for line in Path("typed").read_text().splitlines()] == [
        word for _, word in COMPLETIONS
    ]
