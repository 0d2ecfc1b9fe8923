"""The hardened unit, under real systemd in a guest."""

import csv
import shutil
from pathlib import Path

import pytest
from harness import KTRACE, ROOT, run

BOOT = """mkdir -p /etc/systemd /etc/default /run /var/tmp /usr/local/bin /home/u
mkdir -p /var/lib/prometheus/node-exporter
cp -r units /etc/systemd/system && cp {ktrace} /usr/local/bin && echo ID=test >/etc/os-release
cp /usr/bin/make Makefile /home/u && chmod 700 /home/u && chown -R nobody /home/u
container=other /usr/bin/unshare --pid --fork --mount-proc /lib/systemd/systemd --system >/dev/null 2>&1 &
until [ -e /done ]; do sleep 1; done; cat /out /log /errors
"""

# The build is another user's make, in a sandbox, and in a folder that only that user may read.
OPERATE = """export PATH=/usr/bin:/usr/local/bin:/busybox; exec 2>/errors
metrics=/var/lib/prometheus/node-exporter/ktrace.prom
for detail in full lookups; do
  echo "KTRACE_OPTIONS=--detail $detail --prometheus $metrics --max-total 64M" >/etc/default/ktrace
  : >/log; systemctl enable --now ktrace
  while systemctl -q is-active ktrace && ! grep -q ^ready /log; do sleep 1; done
  /usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups \\
    bwrap --unshare-all --ro-bind / / --bind /home/u /var/tmp --chdir /var/tmp \\
    dash -c './make -s; sleep 2; ./make -s last' recipes/$detail.toml
  systemctl reload ktrace && systemctl stop ktrace
done
ktrace report /var/lib/ktrace --recipe last --format csv >/out
{ systemctl show ktrace -p Result; grep ^ktrace_info $metrics; } >>/log
touch /done
"""


@pytest.mark.slow
def test_the_unit_leaves_the_recorder_all_that_it_needs(here):
    units = Path("units")
    (units / "ktrace.service.d").mkdir(parents=True)
    shutil.copy(ROOT / "packaging/ktrace.service", units)
    bare = "[Unit]\nDefaultDependencies=no\n"
    for name, text in {
        "ktrace.service.d/log.conf": "[Service]\nStandardOutput=append:/log\n",
        "sysinit.target": bare,
        "default.target": bare + "Wants=operator.service\n",
        "operator.service": f"{bare}[Service]\nExecStart=/bin/sh {here}/operate\n",
    }.items():
        (units / name).write_text(text)
    Path("operate").write_text(OPERATE)
    Path("Makefile").write_text("first last:\n\t/usr/bin/true\n")
    programs = ["systemctl", "make", "dash", "bwrap", "unshare", "setpriv", "true", "kill"]
    added = [here, KTRACE, "/lib/systemd/systemd", *(f"/usr/bin/{name}" for name in programs)]
    flags = ["--timeout", "400", *(word for path in added for word in ("--add", path))]
    done = run(ROOT / "tools/guest", *flags, "--", "busybox", "sh", "-c", BOOT.format(ktrace=KTRACE))
    table, ready, log = done.stdout.partition("ready: ")
    assert ready and "Result=success" in log, done.stdout + done.stderr
    assert 'ktrace_info{source="bpf",detail="lookups"} 1' in log
    found = {(row["package"], row["named_by"]) for row in csv.DictReader(table.splitlines())}
    assert found == {("full", "make"), ("lookups", "make")}, done.stdout
