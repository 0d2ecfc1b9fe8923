"""Plants secrets in real commands, and looks for them in every byte that ktrace writes."""

import base64
import os
import random
import re
import shlex
import shutil
import stat
import string
import subprocess
import zlib
from pathlib import Path

import pytest
from harness import KTRACE, every_source, ktrace, record, rows, seen, wait_until

PROGRAMS = ["tool", "curl", "mysql", "docker login", "git push", "cmake", "gradle", "env tool", "nice tool"]
ARGUMENTS = [
    "{secret}",
    "-{letter} {secret}",
    "-{letter}{secret}",
    "--{name} {secret}",
    "--{name}={secret}",
    "{name}={secret}",
    "-D{name}:STRING={secret}",
    "'{name}=a;{secret}'",
    "-H '{name}: Bearer {secret}'",
    """-d '{{"{name}":"{secret}"}}'""",
    "https://me:{secret}@host.invalid/r",
    "'https://host.invalid/a/{secret}?{name}={secret}'",
    "'-----BEGIN KEY----- {secret} -----END KEY-----'",
]
SURROUNDINGS = [
    "{command}",
    "sh -c {quoted}",
    "sh -c {quoted_in_pipe}",
    "sh -c {quoted_in_substitution}",
]
# Each of these would be stored whole, had its value not been seen before.
RECURRENCES = [
    "gcc -DX={secret} -I/no/{secret} -c a.c",
    "ls /no/{secret}/x",
    "mkdir {secret}; (cd {secret}; ls)",
]
NAMES = ["password", "token", "API_KEY", "license", "x", "endpoint", "SEED"]


def random_secret(generator):
    alphabet = generator.choice([string.ascii_letters + string.digits, "0123456789abcdef"])
    return "".join(generator.choices(alphabet, k=generator.randint(16, 40)))


def planted_script(generator, count):
    secrets, lines = [], []
    for _ in range(count):
        secret = random_secret(generator)
        values = {"secret": secret, "name": generator.choice(NAMES), "letter": generator.choice("pukx")}
        command = f"{generator.choice(PROGRAMS)} {generator.choice(ARGUMENTS).format(**values)}"
        lines.append(
            generator.choice(SURROUNDINGS).format(
                command=command,
                quoted=shlex.quote(command + "; :"),
                quoted_in_pipe=shlex.quote(f"echo {secret} | {command}"),
                quoted_in_substitution=shlex.quote(f"x=$({command}); :"),
            )
        )
        if generator.random() < 0.2:
            lines.append(generator.choice(RECURRENCES).format(secret=secret))
        secrets.append(secret)
    return secrets, lines


def with_stand_ins():
    os.mkdir("bin")
    for name in {program.split()[0] for program in PROGRAMS} - {"env", "nice"} | {"gcc"}:
        shutil.copy("/bin/true", Path("bin", name))
    return os.environ | {"PATH": f"{Path.cwd()}/bin:{os.environ['PATH']}"}


def unpacked(page):
    """The page holds its data compressed."""
    pieces = [base64.b64decode(piece) for piece in re.findall(rb"\b(e[A-Za-z0-9+/=]{200,})", page)]
    assert pieces
    return b"".join(zlib.decompress(piece, zlib.MAX_WBITS | 32) for piece in pieces)


def every_export():
    for view in ("recipe", "compile", "tool", "process", "dir", "path"):
        yield ["report", "--by", view, "-o", f"{view}.json"]
    yield from (
        ["findings", "-o", "findings.json"],
        ["report", "-o", "page.html"],
        ["runs", "-o", "runs.csv"],
    )
    yield from (["export", "-o", "trace.pftrace"], ["export", "--by", "process", "-o", "rows.jsonl"])


@pytest.mark.parametrize(("source", "seed"), [("bpf", 1), ("bpf", 2), ("ptrace", 3)], indirect=["source"])
def test_no_planted_secret_is_in_a_recording_its_wal_an_export_or_stderr(source, seed):
    generator = random.Random(seed)
    secrets, lines = planted_script(generator, 100)
    typed, inherited = random_secret(generator), "correcthorse"
    lines += [line.format(secret=secret) for line in RECURRENCES for secret in ("$1", "$DEPLOY_TOKEN")]
    lines += ["touch ran; until test -e stop; do sleep 0.1; done", "gcc -DX=$1; false $DEPLOY_TOKEN"]
    Path("plant.sh").write_text("exec 2>/dev/null\n" + "\n".join(lines))
    command = [KTRACE, "--source", source, "--paths", "-o", "ktrace.db", "--", "sh", "plant.sh", typed]
    environment = with_stand_ins() | {"DEPLOY_TOKEN": inherited}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as tracer:
        try:
            wait_until(seen("ran", "ktrace.db"))
            written = [Path("ktrace.db-wal").read_bytes()]
        finally:
            Path("stop").touch()
        written += [tracer.communicate()[1], Path("ktrace.db").read_bytes()]
    assert b"Failed" in written[1]
    for arguments in every_export():
        done = ktrace(*arguments, text=False, errors=None, umask=0)
        assert done.returncode == 0, done.stderr
        assert stat.S_IMODE(os.stat(arguments[-1]).st_mode) == 0o600, arguments
        written += [Path(arguments[-1]).read_bytes(), done.stderr]
    written.append(unpacked(Path("page.html").read_bytes()))
    assert b"plant.sh" in written[-1]
    everything = b"\n".join(written)
    assert [secret for secret in [*secrets, typed, inherited] if secret.encode() in everything] == []


@every_source
def test_arguments_all_stores_unknown_words_but_no_named_secret(source):
    command = ["sh", "-c", "head -1; :", "word", "--password=hunter2"]
    for flags, word in (([], "***"), (["--arguments", "all"], "word")):
        record(*command, flags=flags, until=seen("-1"))
        assert [*command[:3], word, "--password=***"] in [row["argv"] for row in rows("process")]
        os.remove("ktrace.db")


def test_a_compile_can_be_pasted_and_a_new_file_keeps_its_name():
    Path("token.c").write_text("int main(void) { return MAX_TOKEN; }\n")
    compile_line = ["gcc", "-DUSE_AUTH=1", "-DMAX_TOKEN=64", '-DNAME="a b"', "-Inone", "token.c", "-o", "key"]
    record("sh", "-c", shlex.join(compile_line) + "; sleep 0.2; dd if=key of=copy status=none")
    commands = [row["argv"] for row in rows("process")]
    assert compile_line in commands and ["dd", "if=key", "of=copy", "status=none"] in commands


def test_an_export_with_commands_over_a_public_file_makes_it_private():
    record("true")
    for name, view in (("commands.csv", "process"), ("sums.csv", "tool")):
        Path(name).touch()
        os.chmod(name, 0o644)
        assert ktrace("report", "--by", view, "-o", name).returncode == 0
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("commands.csv", "sums.csv")] == [0o600, 0o644]
