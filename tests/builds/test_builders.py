"""Real builds under ninja, cargo, configure, ccache, libtool and a cross compiler."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    ALL_ARGUMENTS,
    by_name,
    extra_tool,
    ktrace,
    pick,
    recipes_named_by,
    record,
    report,
    rows,
    run,
    seen,
    wait_until,
    write_files,
)
from live import recording

MAIN = "#include <stdio.h>\nint main(void) { return 0; }\n"
SANDBOX = """bwrap --unshare-all --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib
    --symlink usr/lib64 /lib64"""


@pytest.fixture(params=[5, 7], ids="log-v{}".format)
def ninja(request, here):
    yield "/usr/bin/ninja" if request.param == 5 else extra_tool("ninja")
    assert {log.read_text().split()[3] for log in here.rglob(".ninja_log")} == {f"v{request.param}"}


def logged_edges(folder="b"):
    """The first output of each."""
    edges = {}
    for line in Path(folder, ".ninja_log").read_text().splitlines()[1:]:
        start, end, _, output, command = line.split("\t")
        edges.setdefault((start, end, command), output)
    return set(edges.values())


def compiled():
    return Counter(row["name"] for row in rows("compile") if row["kind"] == "compile")


@pytest.mark.slow
def test_googletest_under_ninja_has_a_row_for_every_edge(here):
    run("cmake", "-G", "Ninja", "-S", "/usr/src/googletest", "-B", "b", check=True)
    record("cmake", "--build", "b", "-j2")
    assert len(logged_edges()) == 8
    assert set(by_name("recipe")) == logged_edges() | {"(ninja)", "(none)"}
    assert recipes_named_by("ninja") == logged_edges()
    assert all((row["recipe"], row["dir"]) == (row["output"], str(here / "b")) for row in rows("compile"))


@pytest.mark.parametrize("source", ["bpf", "ptrace"], indirect=True)
def test_meson(ninja):
    write_files(
        {
            "m.c": MAIN,
            "l.c": "int l;\n",
            "meson.build": """project('p', 'c')
            pair = custom_target('pair', output: ['g.c', 'g.h'], command: ['touch', '@OUTPUT@'])
            executable('prog', 'm.c', pair, link_with: static_library('l', 'l.c'))""",
        }
    )
    run("meson", "setup", "b", env=os.environ | {"NINJA": ninja}, check=True)
    record(ninja, "-C", "b")
    assert {"g.c", "libl.a", "prog"} < logged_edges() == recipes_named_by("ninja")
    assert "(none)" not in by_name("recipe")
    Path("l.c").write_text("int changed;\n")
    record(ninja, "-C", "b")
    assert recipes_named_by("ninja") == {"libl.a.p/l.c.o", "libl.a", "prog"}


def test_cmake_with_response_files(ninja):
    write_files(
        {
            "m.c": MAIN,
            "l.c": "int l;\n",
            "CMakeLists.txt": "project(p C)\nadd_library(l l.c)\nadd_executable(prog m.c)\n"
            "target_link_libraries(prog l)",
        }
    )
    settings = [f"-DCMAKE_MAKE_PROGRAM={ninja}", "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=1"]
    run("cmake", "-G", "Ninja", "-B", "b", *settings, check=True)
    record(ninja, "-C", "b")
    assert {"libl.a", "prog"} <= recipes_named_by("ninja")
    assert set(by_name("recipe")) == logged_edges() | {"(ninja)"}


@pytest.mark.parametrize("source", ["bpf", "connector"], indirect=True)
def test_a_live_recorder_names_the_edges_of_a_ninja_in_a_sandbox(here, cgroup):
    write_files({"b/build.ninja": "rule r\n  command = cat $out.gate >$out\nbuild x: r\nbuild y: r x\n"})
    gates = ["x.gate", "y.gate"]
    for gate in gates:
        os.mkfifo(f"b/{gate}")
    command = [
        *SANDBOX.split(),
        "--dev",
        "/dev",
        "--bind",
        here,
        "/w",
        "sh",
        "-c",
        "ninja -C /w/b; read line",
    ]
    with recording(*cgroup.flags, *ALL_ARGUMENTS), cgroup.start(*command, stdin=subprocess.PIPE):
        for gate in gates:
            with open(f"b/{gate}", "w"):
                wait_until(seen(gate, "rec"))
        wait_until(lambda: len(recipes_named_by("ninja", "rec")) >= 2)
    assert recipes_named_by("ninja", "rec") == {"x", "y"}


@pytest.mark.parametrize("plant", ["ln -s real .ninja_log", "mkfifo .ninja_log"])
def test_a_log_or_manifest_that_is_no_regular_file_is_not_read(plant):
    write_files({"build.ninja": "rule r\n  command = touch $out\nbuild x: r\n"})
    run("sh", "-c", f"ninja && mv .ninja_log real && {plant} && cp /bin/dash ninja", check=True)
    Path("build.ninja").rename("manifest")
    Path("build.ninja").symlink_to("manifest")
    record("./ninja", "-c", "/bin/sh -c 'touch x'; true")
    assert set(by_name("recipe")) == {"(ninja)", "(none)"}


def test_edges_keep_their_names_when_the_build_folder_is_removed():
    edges = "".join(f"build o{number}: r\n" for number in range(6))
    write_files({"b/build.ninja": "rule r\n  command = sleep 0.2; echo > $out\n" + edges})
    record("sh", "-c", "ninja -j2 -C b && rm -r b")
    assert recipes_named_by("ninja") == {f"o{number}" for number in range(6)}


def test_an_edge_that_fails_is_named(ninja):
    write_files(
        {
            "build.ninja": "rule r\n  command = $do $out\nbuild it's$ a=b: r ok\n  do = false\n"
            "build ok: r\n  do = touch\n"
        }
    )
    record("sh", "-c", f"! {ninja}")
    assert recipes_named_by("ninja") == {"ok", "it's a=b"}


def test_the_log_is_found_under_a_builddir_that_an_include_computes(ninja):
    write_files(
        {
            "build.ninja": "top = out\ninclude rules\nbuild x: same\nbuild y: same x\n",
            "rules": "builddir = $top/log\nrule same\n  command = sleep 0.2\n",
        }
    )
    record(ninja)
    assert Path("out/log/.ninja_log").exists()
    assert recipes_named_by("inferred") == {"x", "y"}


def test_a_crate_whose_arguments_are_in_a_file_is_named():
    write_files(
        {
            "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n',
            "src/main.rs": "fn main() {}",
        }
    )
    # cargo removes the file when rustc ends. Under ptrace, rustc cannot get that far before it is read.
    settings = {"__CARGO_TEST_FORCE_ARGFILE": "1"}
    record("cargo", "build", "--offline", flags=["--source", "ptrace"], env=os.environ | settings)
    assert recipes_named_by("cargo") == {"app"}
    assert compiled() == {"src/main.rs": 1}


def test_a_cargo_workspace_has_a_row_for_every_crate(here):
    def manifest(name, *uses):
        lines = [f'{each} = {{ path = "../{each}" }}' for each in uses]
        return (
            f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
            + "\n".join(lines)
        )

    write_files(
        {
            "Cargo.toml": '[workspace]\nmembers = ["base", "mid-layer", "app"]\n',
            "base/Cargo.toml": manifest("base"),
            "base/build.rs": "fn main() {}",
            "base/src/lib.rs": "pub fn one() -> i32 { 1 }",
            "mid-layer/Cargo.toml": manifest("mid-layer", "base"),
            "mid-layer/src/lib.rs": "pub fn two() -> i32 { base::one() + 1 }",
            "app/Cargo.toml": manifest("app", "mid-layer"),
            "app/src/main.rs": 'fn main() { println!("{}", mid_layer::two()); }',
        }
    )
    record("cargo", "build", "--offline", "-j2")
    assert {name: os.path.relpath(row["dir"]) for name, row in by_name("recipe").items()} == {
        "(cargo)": ".",
        "base (build script)": "base",
        "base (build script run)": "base",
        "base": "base",
        "mid_layer": "mid-layer",
        "app": "app",
    }
    assert compiled() == Counter(str(path.relative_to(here)) for path in here.rglob("*.rs"))
    assert [row["name"] for row in rows("chain")][-1] == "app"


def write_autotools_project():
    write_files(
        {
            "a.c": MAIN.replace("main", "a"),
            "b.c": "int b;\n",
            "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\n"
            "AC_CHECK_HEADERS([no/such.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "lib_LTLIBRARIES = libp.la\nlibp_la_SOURCES = a.c b.c\n",
        }
    )
    run("autoreconf", "-i", check=True)


def test_configure_has_a_row_for_each_step_and_libtool_one_for_each_source():
    write_autotools_project()
    record("./configure", "--quiet")
    steps = recipes_named_by("configure")
    assert len(steps) > 50
    assert steps <= set(re.findall(r"^configure:\d+: (.*)$", Path("config.log").read_text(), re.M))
    assert report("recipe")["meta"]["named_share"] > 0.99
    [trial] = rows("compile", "--recipe", "checking for no/such.h")
    assert pick(trial, ["name", "kind"]) == {"name": "conftest.c", "kind": "probe"}

    record("make", "-j2")
    assert by_name("tool")["cc1"]["execs"] == 4
    assert {name: (row["kind"], row["output"]) for name, row in by_name("compile").items()} == {
        "a.c": ("compile", "a.lo"),
        "b.c": ("compile", "b.lo"),
        "libp.la": ("link", "libp.la"),
    }


@pytest.mark.parametrize("source", ["bpf", "ptrace"], indirect=True)
@pytest.mark.parametrize("shell", ["dash", "bash", "busybox sh"])
def test_steps_are_heard_from_any_shell(shell):
    say = """printf '%s\\n' "configure:$1" >&5"""
    write_files(
        {
            "configure": f"exec 5>log\nsay() {{ {say}; }}\n"
            'say "1: checking x"\n/bin/true\nsay "2: result: no"\n/bin/true\n:'
        }
    )
    record(*shell.split(), "configure")
    assert {name: row["processes"] for name, row in by_name("recipe").items()} == {
        "checking x": 1,
        "(configure)": 2,
    }


@pytest.mark.parametrize("compiler", ["ccache gcc", "/usr/lib/ccache/gcc", "aarch64-linux-gnu-gcc"])
def test_one_compile_row_for_each_source(here, compiler):
    write_files({"a.c": MAIN, "b.c": "int b;\n", "Makefile": "all: a.o b.o\n"})
    for _ in "missed", "hit":
        record("make", "-B", f"CC={compiler}", env=os.environ | {"CCACHE_DIR": str(here / "cache")})
        assert compiled() == {"a.c": 1, "b.c": 1} and len(rows("compile")) == 2
        assert report("tool")["meta"]["warnings"] == []
    assert ("cc1" in by_name("tool")) == ("ccache" not in compiler)


@pytest.mark.parametrize("compiler", ["distcc gcc", "/usr/lib/distcc/gcc"])
def test_a_compile_server_gets_a_warning(here, compiler):
    write_files({"a.c": MAIN})
    # To distcc, "localhost" means to compile by itself.
    settings = {"DISTCC_HOSTS": "localhost", "DISTCC_DIR": str(here)}
    done = record(*compiler.split(), "-c", "a.c", env=os.environ | settings)
    assert "distcc hands work to a server" in done.stderr
    assert "warning: distcc hands work to a server" in ktrace("report").stdout
