"""The Perfetto export of a stored recording, read with protoc."""

import os
import re
import runpy
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import FIXTURE, ktrace, report, rows, run, total

SCHEMA = Path(os.environ.get("KTRACE_PERFETTO_SCHEMA", Path(__file__).with_name("perfetto.proto")))


def exported():
    shutil.copy(SCHEMA, "trace.proto")
    ktrace("export", "ktrace.db", "--format", "perfetto", "-o", "trace", check=True)
    run("protoc", "--python_out=.", "trace.proto", check=True)
    return runpy.run_path("trace_pb2.py")["Trace"].FromString(Path("trace").read_bytes()).packet


@pytest.fixture
def packets():
    shutil.copy(FIXTURE, "ktrace.db")
    return exported()


def counters_of(packets):
    """The times and values of each counter, by its name."""
    names = {each.track_descriptor.uuid: each.track_descriptor.name for each in packets}
    points = defaultdict(list)
    for each in packets:
        event = each.track_event
        if event.HasField("double_counter_value"):
            points[names[event.track_uuid]].append((each.timestamp, event.double_counter_value))
    return points


def slices_of(packets, category):
    """It insists that each track is declared first, and that no two of its slices overlap."""
    reached, begun, slices = {}, {}, []
    for packet in packets:
        event = packet.track_event
        if packet.HasField("track_descriptor"):
            reached[packet.track_descriptor.uuid] = 0
            continue
        assert packet.timestamp >= reached[event.track_uuid]
        reached[event.track_uuid] = packet.timestamp
        if event.type == event.TYPE_SLICE_BEGIN:
            assert begun.setdefault(event.track_uuid, packet) is packet
        elif event.type == event.TYPE_SLICE_END:
            first = begun.pop(event.track_uuid)
            notes = {
                each.name: getattr(each, each.WhichOneof("value"))
                for each in first.track_event.debug_annotations
            }
            if first.track_event.categories == [category]:
                slices.append(
                    notes
                    | {"name": first.track_event.name, "wall_s": (packet.timestamp - first.timestamp) / 1e9}
                )
    assert not begun
    return slices


def as_shown(name):
    return name.replace("\033", r"\x1b").replace("\ufffd", r"\xff")


@pytest.mark.usefixtures("packets")
def test_protoc_knows_every_field():
    with open("trace", "rb") as trace:
        text = run("protoc", "--decode=perfetto.protos.Trace", "trace.proto", stdin=trace, check=True).stdout
    assert "TYPE_SLICE_BEGIN" in text and "TYPE_COUNTER" in text
    assert not re.search(r"^ *\d+(:| \{)", text, re.M)


def test_each_process_is_a_slice(packets):
    def key(row):
        return row["name"], row["pid"], as_shown(row["recipe"]), row["open"], row["kernel_s"], row["wall_s"]

    assert Counter(map(key, slices_of(packets, "process"))) == Counter(map(key, rows("process")))


def test_each_recipe_is_a_slice(packets):
    slices = {(each["name"], each["dir"]): each for each in slices_of(packets, "recipe")}
    recipes = {(as_shown(row["name"]), row["dir"]): row for row in rows("recipe")}
    assert slices.keys() == recipes.keys()
    for name, row in recipes.items():
        assert all(
            slices[name][key] == row[key] for key in ("processes", "stat", "open", "cpu_s", "kernel_s")
        )
        assert slices[name]["wall_s"] == pytest.approx(row["wall_s"], abs=1e-3)


def test_the_counter_of_busy_cores_adds_up_to_the_cpu_time(packets):
    points = counters_of(packets)
    for name, key in [("Busy cores (estimated)", "cpu_s"), ("Cores in the kernel (estimated)", "kernel_s")]:
        step = points[name][1][0] / 1e9
        assert sum(value for _, value in points[name]) * step == pytest.approx(total(key))
    assert points["Recipes running"][-1][0] / 1e9 >= report("tool")["meta"]["wall_s"]


def test_it_has_the_edges_the_critical_path_and_the_memory():
    shutil.copy(FIXTURE.with_name("format-2.db"), "ktrace.db")
    packets = exported()
    events = [each.track_event for each in packets]
    sources = {flow: event.name for event in events for flow in event.flow_ids}
    edges = [(sources.pop(flow), event.name) for event in events for flow in event.terminating_flow_ids]
    assert sorted(edges) == [("a.o", "prog"), ("b.o", "prog")] and sources == {}
    critical = {each["name"] for each in slices_of(packets, "recipe") if each["critical"]}
    assert {"prog"} <= critical <= {row["name"] for row in rows("critical")}
    highest = max(value for _, value in counters_of(packets)["Memory (bytes)"])
    assert highest == report("tool")["meta"]["peak_memory_bytes"]
