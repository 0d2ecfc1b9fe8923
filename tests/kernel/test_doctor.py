"""Each answer of `ktrace doctor` follows the host, and each no has its fix."""

import json
import shutil

import pytest
from harness import AS_NOBODY, KTRACE, PLANTS, run

NEEDED = [
    *("bpf", "btf", "capabilities", "lockdown", "namespaces", "perf_events", "uprobes"),
    *("ptrace", "seccomp", "connector", "taskstats", "proc"),
]


def doctor(*before, program=KTRACE, **options):
    done = run(*before, program, "doctor", "--format", "json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    checks = {row["name"]: row for row in json.loads(done.stdout)["rows"]}
    for row in checks.values():
        assert row["detail"] and (row["fix"] is None) == (row["ok"] is True), row
    return checks


@pytest.mark.guest_core
def test_as_root_every_source_and_tracepoint_works():
    checks = doctor()
    tracepoints = [name for name in checks if name.startswith("tracepoint:")]
    assert len(tracepoints) == 10 and [name for name in NEEDED + tracepoints if not checks[name]["ok"]] == []
    assert {"cgroup_v2", "memcg", "psi", "delay_accounting", "pti", "audit"} < set(checks)


def test_not_permitted_does_not_read_as_not_supported(here):
    checks = doctor(program=shutil.copy(KTRACE, here), **AS_NOBODY)
    assert [checks[name]["ok"] for name in ("btf", "ptrace", "proc", "audit")] == [True, True, True, None]
    for name in ("bpf", "capabilities", "tracepoint:sys_enter"):
        assert checks[name]["ok"] is False and "--sudo" in checks[name]["fix"]


@pytest.mark.parametrize(
    ("before", "broken", "working"),
    [
        (["unshare", "--user", "--map-root-user"], "namespaces bpf connector taskstats", "btf ptrace"),
        ([PLANTS, "deny", "321", PLANTS, "deny", "101"], "bpf ptrace seccomp", "capabilities connector"),
    ],
    ids=["user namespace", "seccomp"],
)
def test_what_is_taken_away_is_found(before, broken, working):
    checks = doctor(*before)
    assert [checks[name]["ok"] for name in broken.split()] == [False] * len(broken.split())
    assert all(checks[name]["ok"] for name in working.split())


@pytest.mark.parametrize(("flags", "off"), [("fpu pti sse", False), ("fpu spec_ctrl_opti sse", True)])
def test_hidden_btf_and_the_cpu_s_flags(here, flags, off):
    (here / "cpuinfo").write_text(f"processor\t: 0\nflags\t\t: {flags}\n")
    script = 'mount -t tmpfs none /sys/kernel/btf && mount --bind cpuinfo /proc/cpuinfo && exec "$@"'
    checks = doctor("unshare", "--mount", "sh", "-c", script, "sh")
    assert checks["pti"]["ok"] == off
    assert not checks["btf"]["ok"] and "CONFIG_DEBUG_INFO_BTF" in checks["btf"]["fix"]
