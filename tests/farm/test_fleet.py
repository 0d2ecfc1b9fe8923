"""Real Prometheus and real ClickHouse, each started here on the loopback address."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.parse
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import (
    FIXTURE,
    KTRACE,
    MEMORY,
    ROOT,
    SCENES_MUSL,
    UNUSED_UID,
    by_name,
    ktrace,
    pick,
    record,
    report,
    rows,
    run,
    total,
    wait_until,
)
from live import build, memory_cgroup, recording, segments

CLICKHOUSE = ROOT / "packaging/clickhouse"
SERVERS = f"{ROOT}/build/servers/usr/bin:{ROOT}/build/servers/usr/sbin"
RELEASED_SCHEMA = (ROOT / "tests/golden/clickhouse-1.sql").read_text()
MIB = 1 << 20
HOSTILE = 'a"b\\c\n\x1b[2J\udcff'


@pytest.fixture(autouse=True)
def servers_in_path(monkeypatch):
    monkeypatch.setenv("PATH", SERVERS, prepend=":")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


def ask_prometheus(port, query):
    address = f"http://127.0.0.1:{port}/api/v1/query?" + urllib.parse.urlencode({"query": query})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as answer:
            results = json.load(answer)["data"]["result"]
    except OSError:
        return {}
    return {each["metric"].get("package"): float(each["value"][1]) for each in results}


def test_prometheus_scrapes_the_totals_of_the_report(cgroup):
    exporter, prometheus = free_port(), free_port()
    Path("metrics").mkdir()
    Path("prometheus.yml").write_text(
        "scrape_configs: [{job_name: node, scrape_interval: 1s, "
        f"static_configs: [{{targets: ['127.0.0.1:{exporter}']}}]}}]"
    )
    flags = ["--prometheus", "metrics/ktrace.prom", "--max-labels", "2", "--rotate-every", "0.3"]
    with (
        server(
            "prometheus-node-exporter",
            f"--web.listen-address=127.0.0.1:{exporter}",
            *(
                "--collector.disable-defaults",
                "--collector.textfile",
                "--collector.textfile.directory=metrics",
            ),
        ),
        server(
            "prometheus",
            f"--web.listen-address=127.0.0.1:{prometheus}",
            *("--config.file=prometheus.yml", "--storage.tsdb.path=data"),
        ),
        recording(*cgroup.flags, *flags),
    ):
        for name in ("zlib", HOSTILE, "third", "fourth", "zlib"):
            build(
                cgroup,
                name,
                "sh",
                "-c",
                f"sleep 0.4; {SCENES_MUSL} marks {100000 if name == 'zlib' else 1000}",
            )
        wait_until(lambda: total("running", "tool", "rec") == 0 and total("access", "tool", "rec") > 203000)
        wanted = total("syscalls", "tool", "rec")
        wait_until(lambda: ask_prometheus(prometheus, "sum(ktrace_syscalls_total)") == {None: wanted})
        processes = ask_prometheus(prometheus, "ktrace_processes_total > 0")
        assert len(processes) == 3
        assert (
            processes["zlib"]
            == processes["(other)"]
            == total("processes", "package", "rec", "--package", "zlib")
        )
        kernel = ask_prometheus(prometheus, "sum(ktrace_kernel_seconds_total)")[None]
        assert kernel == pytest.approx(total("kernel_s", "tool", "rec"))
        assert ask_prometheus(prometheus, "ktrace_lost_events_total") == {None: 0}
        for cost in ("overhead_seconds_total", "recorder_cpu_seconds_total"):
            assert ask_prometheus(prometheus, "ktrace_" + cost)[None] > 0
    exported = ktrace("export", "rec", "--format", "prometheus", "--max-labels", "1").stdout
    for text in (exported, Path("metrics/ktrace.prom").read_text()):
        checked = run("promtool", "check", "metrics", input=text)
        assert checked.returncode == 0, checked.stderr
    assert f'ktrace_processes_total{{package="zlib"}} {processes["zlib"]:.0f}' in exported


def samples(text):
    return {name: float(value) for name, value in re.findall(r"^ktrace_(\w+) (\S+)$", text, re.M)}


def live_samples():
    return samples(Path("ktrace.prom").read_text())


@pytest.mark.alone
def test_oom_kills_add_up_across_segments_and_the_peak_outlasts_its_own():
    seen = []

    def watch_until(condition):
        wait_until(lambda: seen.append(live_samples()) or condition(seen[-1]))

    flags = ["--uid", str(UNUSED_UID), "--prometheus", "ktrace.prom", "--rotate-every", "1"]
    hog = f"setpriv --reuid={UNUSED_UID} {MEMORY} hold 200"
    with memory_cgroup(64 * MIB) as procs, recording(*flags):
        assert pick(live_samples(), ["oom_kills_total", "peak_memory_bytes"]) == {
            "oom_kills_total": 0,
            "peak_memory_bytes": 0,
        }
        for kills in (1, 2):
            assert run("sh", "-c", f"echo $$ >{procs}; exec {hog}").returncode == -signal.SIGKILL
            watch_until(lambda now, kills=kills: now["oom_kills_total"] == kills)
            first = seen[-1]
            assert 48 * MIB < first["peak_memory_bytes"] < 72 * MIB
            watch_until(lambda now: now["peak_memory_bytes"] < 8 * MIB)
            assert seen[-1]["segments_total"] >= first["segments_total"] + 2
    counts = [each["oom_kills_total"] for each in (*seen, live_samples())]
    assert counts == sorted(counts) and counts[-1] == 2

    exported = ktrace("export", "rec", "--format", "prometheus").stdout
    assert samples(exported)["oom_kills_total"] == 2
    assert (
        samples(exported)["peak_memory_bytes"]
        == report("tool", "rec")["meta"]["peak_memory_bytes"]
        > 48 * MIB
    )
    assert (
        "# TYPE ktrace_oom_kills_total counter" in exported
        and "# TYPE ktrace_peak_memory_bytes gauge" in exported
    )
    lines = exported_lines("rec")
    assert sum({line["recording"]: line["recording_oom_kills"] for line in lines}.values()) == 2
    assert (
        max(line["recording_peak_memory_bytes"] or 0 for line in lines)
        == samples(exported)["peak_memory_bytes"]
    )


@pytest.mark.parametrize(
    ("flags", "measured"), [(["--detail", "process"], {"oom_kills_total"}), (["--source", "proc"], set())]
)
def test_memory_that_was_not_measured_has_no_series(cgroup, flags, measured):
    with recording(*cgroup.flags, *flags, "--prometheus", "ktrace.prom"):
        build(cgroup, "zlib", MEMORY, "hold", "8", "300")
    for each in (live_samples(), samples(ktrace("export", "rec", "--format", "prometheus").stdout)):
        assert each.keys() & {"oom_kills_total", "peak_memory_bytes"} == measured


@pytest.fixture
def empty_clickhouse(here):
    port = str(free_port())
    Path(
        "config.xml"
    ).write_text(f"""<yandex><logger/><listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port>
        <path>{here}/clickhouse/</path><users_config>config.xml</users_config><mark_cache_size>1000000</mark_cache_size>
        <profiles><default/></profiles><quotas><default/></quotas>
        <users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile>
        <quota>default</quota></default></users></yandex>""")
    options = ["--host", "127.0.0.1", "--port", port]
    with server("clickhouse-server", "--config-file=config.xml"):
        wait_until(lambda: run("clickhouse-client", *options, "--query", "SELECT 1").returncode == 0)
        yield options


@pytest.fixture
def clickhouse(empty_clickhouse):
    for _ in range(2):
        execute(empty_clickhouse, (CLICKHOUSE / "schema.sql").read_text())
    return empty_clickhouse


def execute(options, statements):
    done = run("clickhouse-client", *options, "--multiquery", input=statements)
    assert done.returncode == 0, done.stderr


def exported_lines(path):
    return [json.loads(line) for line in ktrace("export", path, "--format", "jsonl").stdout.splitlines()]


def migrate(options):
    done = run(CLICKHOUSE / "migrate", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(":")[1].split()


def columns(options, table):
    return {row["name"]: row["type"] for row in ask(options, f"DESCRIBE TABLE {table}")}


def ask(options, query, **more):
    flags = ["--format", "JSONEachRow", "--output_format_json_quote_64bit_integers=0"]
    done = run("clickhouse-client", *options, *flags, "--query", query, **more)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def insert(options, lines):
    query = "INSERT INTO ktrace_loaded FORMAT JSONEachRow"
    ask([*options, "--input_format_skip_unknown_fields=1"], query, input=lines)


def load(options, path):
    done = run(CLICKHOUSE / "load", path, *options, env=os.environ | {"KTRACE": KTRACE})
    assert done.returncode == 0, done.stderr


def test_three_hosts_loaded_twice_give_the_totals_of_the_report(cgroup, clickhouse):
    Path("Makefile").write_text(f"all: a b\na b:\n\t@{SCENES_MUSL} marks $(N); sleep 0.4\n")
    for number, host in enumerate(("farm1", "farm2", "farm3"), 1):
        named = ["unshare", "--uts", "sh", "-c", f'hostname {host} && exec "$@"', "sh"]
        with recording(*cgroup.flags, "--rotate-every", "1", folder=f"fleet/{host}", under=named):
            build(cgroup, "zlib", "make", f"N={number}")
            load(clickhouse, f"fleet/{host}")  # With a segment that is still growing.
            middle = f"@{time.time()}"
            build(cgroup, HOSTILE, "make", f"N={20000 * number}")
    load(clickhouse, "fleet")
    for path in segments("fleet/farm2"):
        load(clickhouse, path)
    load(clickhouse, "fleet")
    for flags in (["--package", "zlib"], ["--recipe", "b"], ["--by", "tool"], ["--since", middle]):
        insert(clickhouse, ktrace("export", "fleet", "--format", "jsonl", *flags).stdout)

    keys = [
        "processes",
        "execs",
        "syscalls",
        "stat",
        "open",
        "access",
        "faults",
        "cpu_s",
        "kernel_s",
        "queue_s",
    ]
    sums = ", ".join(f"sum({key}) AS total_{key}" for key in keys)
    loaded = ask(clickhouse, f"SELECT host, package, {sums} FROM ktrace_recipes GROUP BY host, package")
    reported = {(row["host"], row["name"]): row for row in rows("package", "fleet")}
    assert len(loaded) == len(reported) and len({host for host, _ in reported}) == 3
    for row in loaded:
        for key in keys:
            assert row["total_" + key] == pytest.approx(
                reported[row["host"], row["package"]][key], rel=1e-9
            ), key
    costliest = ask(clickhouse, (CLICKHOUSE / "costliest_packages.sql").read_text())[0]
    assert (costliest["package"][:3], costliest["runs"], costliest["hosts"]) == (HOSTILE[:3], 3, 3)


def test_an_export_takes_the_fullest_copy_of_a_segment(cgroup):
    Path("early").mkdir()
    with recording(*cgroup.flags):
        shutil.copy(segments()[0], "early")
        build(cgroup, "zlib", "true")
    whole = ktrace("export", "rec", "--format", "jsonl").stdout
    assert "zlib" in whole and ktrace("export", "early", "rec", "--format", "jsonl").stdout == whole


def test_the_query_for_regressions_finds_the_package_that_got_worse(cgroup, clickhouse):
    for day, marks in (("yesterday", 1000), ("today", 30000)):
        with recording(*cgroup.flags, "--detail", "count", folder=day):
            build(cgroup, "worse", SCENES_MUSL, "marks", str(marks))
            build(cgroup, "better", SCENES_MUSL, "marks", str(31000 - marks))
            build(cgroup, "failed", "sh", "-c", f"{SCENES_MUSL} marks {marks}; false", code=1)
    lines = exported_lines("yesterday")
    for line in lines:
        line |= {key: line[key] - 86400 for key in ("time", "package_time") if line[key]}
        line["system_s"] = 1  # So that no stray tick decides.
    insert(clickhouse, "\n".join(map(json.dumps, lines)))
    load(clickhouse, "today")
    (found,) = ask(clickhouse, (CLICKHOUSE / "regressions.sql").read_text())
    today = by_name("package", "today")["worse"]
    assert found["package"] == "worse"
    assert found["lookups_today"] == sum(today[key] for key in ("stat", "open", "access", "readlink"))
    assert found["lookups_today"] - found["lookups_yesterday"] == 29000


def invented_run(package, days_ago=0, **values):
    """The line of a successful run with one recipe."""
    then, key = int(time.time()) - days_ago * 86400, str(uuid.uuid4())
    line = {"recording": key, "revision": 10, "query": "recipe", "row": 0, "time": then, "source": "bpf"}
    line |= {"package": package, "package_run": key, "package_time": then, "package_exit_code": 0}
    line |= {"package_partial": False, "name": "a.o", "detail": "full", "processes": 5, "kernel_s": 1}
    return line | {"stat": 1000, "open": 0, "access": 0, "readlink": 0} | values


def ask_of(options, query_file, lines):
    insert(options, "\n".join(map(json.dumps, lines)))
    return {row["package"]: row for row in ask(options, (CLICKHOUSE / query_file).read_text())}


def test_a_regression_is_a_rise_in_memory_or_in_estimates_beyond_their_errors(clickhouse):
    def light(stat, error):
        errors = {"stat_error": error, "open_error": 0, "access_error": 0, "readlink_error": 0}
        return {"detail": "light", "estimated": True, "stat": stat} | errors

    days = {
        "fatter": ({"peak_memory_bytes": 100 * MIB}, {"peak_memory_bytes": 130 * MIB}),
        "small": ({"peak_memory_bytes": 2 * MIB}, {"peak_memory_bytes": 4 * MIB}),
        "newly measured": ({}, {"peak_memory_bytes": 130 * MIB}),
        "queued": ({"queue_s": 1}, {"queue_s": 9}),
        "surely more": (light(1000, 100), light(2000, 100)),
        "perhaps more": (light(1000, 500), light(2000, 500)),
    }
    lines = [invented_run(name, 1 - day, **pair[day]) for name, pair in days.items() for day in (0, 1)]
    found = ask_of(clickhouse, "regressions.sql", lines)
    assert set(found) == {"fatter", "surely more"}
    assert found["fatter"]["largest_recipe_bytes_today"] == 130 * MIB


def test_the_costliest_packages_show_memory_queueing_and_failures(clickhouse):
    lines = [
        invented_run("gcc", peak_memory_bytes=5, queue_s=1, recording_oom_kills=1),
        invented_run("gcc", peak_memory_bytes=9, name="big.o", package_exit_code=2, recording_oom_kills=3),
        invented_run("gcc", queue_s=2, package_exit_code=None, package_signal=15, recording_oom_kills=0),
        invented_run("gcc", package_exit_code=None),
        invented_run("unmeasured"),
    ]
    found = ask_of(clickhouse, "costliest_packages.sql", lines)
    keys = [
        "runs",
        "total_queue_s",
        "largest_recipe",
        "largest_recipe_bytes",
        "failed_runs",
        "failed_runs_near_oom",
    ]
    assert [found["gcc"][key] for key in keys] == [4, 3, "big.o", 9, 2, 1]
    assert [found["unmeasured"][key] for key in keys] == [1, None, None, None, 0, 0]


def test_the_view_keeps_a_segments_rows_when_a_lower_revision_is_loaded_later(clickhouse):
    whole = invented_run("zlib")
    for line in (whole, whole | {"revision": 1, "name": "(thinned)"}):
        insert(clickhouse, json.dumps(line))
    assert ask(clickhouse, "SELECT name FROM ktrace_recipes") == [{"name": "a.o"}]


def test_a_migration_of_no_table_makes_a_column_for_every_exported_key(empty_clickhouse):
    assert migrate(empty_clickhouse) == ["none"]
    keys = set(exported_lines(FIXTURE)[0]) - {"recording_start"}  # `time` says the same.
    assert set(columns(empty_clickhouse, "ktrace_recipes")) == keys


EARLIER_SCHEMAS = {
    "released": RELEASED_SCHEMA,
    "with columns added by hand": RELEASED_SCHEMA
    + "ALTER TABLE ktrace_loaded ADD COLUMN queue_s Nullable(Float64), ADD COLUMN mine Nullable(String);",
    "with its view dropped": RELEASED_SCHEMA + "DROP TABLE ktrace_recipes;",
    "without query": re.sub(
        r"    query String,\n|query, |query = 'recipe' AND | WHERE query = 'recipe'", "", RELEASED_SCHEMA
    ),
}


@pytest.mark.parametrize("name", EARLIER_SCHEMAS)
def test_a_migration_keeps_every_row_and_may_be_run_twice(empty_clickhouse, name):
    execute(empty_clickhouse, (CLICKHOUSE / "schema.sql").read_text() + "CREATE DATABASE fleet;")
    wanted, options = columns(empty_clickhouse, "ktrace_loaded"), [*empty_clickhouse, "--database", "fleet"]
    execute(options, EARLIER_SCHEMAS[name])
    Path("Makefile").write_text(f"b: a\n\t@exit 3\na:\n\t@{MEMORY} hold 32 300\n")
    record("make", code=2)
    for path in (FIXTURE, "ktrace.db"):
        load(options, path)
    old_columns = columns(options, "ktrace_loaded")
    before = ask(options, "SELECT * FROM ktrace_loaded ORDER BY recording, row")

    added = migrate(options)
    assert set(added) == set(wanted) - set(old_columns) and migrate(options) == ["none"]
    assert columns(options, "ktrace_recipes") == columns(options, "ktrace_loaded") == wanted | old_columns
    after = ask(options, "SELECT * FROM ktrace_recipes ORDER BY recording, row")
    assert after == [dict.fromkeys(added) | row | {"query": "recipe"} for row in before] and len(after) > 3
    for query in ("costliest_packages.sql", "regressions.sql"):
        ask(options, (CLICKHOUSE / query).read_text())

    load(options, "ktrace.db")  # A second load fills in the new columns.
    for _ in range(2):
        loaded = ask(options, "SELECT * FROM ktrace_recipes")
        new = {row["name"]: row for row in loaded if row["recording_oom_kills"] == 0}
        assert len(loaded) == len(before) and pick(new["b"], ["after", "exit_code"]) == {
            "after": "a",
            "exit_code": 3,
        }
        assert new["a"]["recording_peak_memory_bytes"] >= new["a"]["peak_memory_bytes"] > 28 * MIB
        execute(options, "OPTIMIZE TABLE ktrace_loaded FINAL")
