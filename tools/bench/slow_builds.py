"""Small builds that each have one problem, with the fix that its finding advises.

Each function writes its build into the current directory, and is named after the rule that should find it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from context import LOOPS, shell

Command = list[str]


@dataclass
class SlowBuild:
    slow: Command
    fixed: Command
    prepare: str = "true"  # Makes either do its work again.


def make(name: str, text: str, *options: str) -> Command:
    Path(name).write_text(text)
    return ["make", "-s", "-f", name, *options]


def functions(prefix: str, count: int, storage: str = "") -> str:
    body = "(int x) { int s = 0; while (x--) s += x * x % 7; return s; }\n"
    return "".join(f"{storage}int {prefix}_{index}{body}" for index in range(count))


def sources(count: int, size: int, head: str = "#include <stdio.h>\n") -> str:
    """Writes s0.c and so on, and gives a makefile's first lines."""
    for index in range(count):
        Path(f"s{index}.c").write_text(head + functions(f"f{index}", size))
    return "S := $(basename $(wildcard s*.c))\n"


def make_shell() -> SlowBuild:
    rule = "$(shell uname -r)\nall:\n\t@true " + "$(V) " * 200 + "\n"
    return SlowBuild(make("lazy.mk", "V = " + rule), make("eager.mk", "V := " + rule))


def make_implicit_rules() -> SlowBuild:
    Path("data").mkdir()
    for index in range(10000):
        Path(f"data/{index}.h").touch()
    command = make("data.mk", "all: $(wildcard data/*)\n")
    return SlowBuild(command, [*command, "-r"])


def builder_time() -> SlowBuild:
    words = "MAKEFLAGS += -r\nW := " + " ".join(f"file_with_name_{index}.v" for index in range(2000)) + "\n"
    once = "once = $(if $1,$(firstword $1) $(call once,$(filter-out $(firstword $1),$1)))\n"
    return SlowBuild(
        make("once.mk", words + once + "X := $(call once,$W)\nall: ;\n"),
        make("sort.mk", words + "X := $(sort $W)\nall: ;\n"),
    )


def close_all() -> SlowBuild:
    return SlowBuild([LOOPS, "close", "500000"], [LOOPS, "close-range", "500000"])


def include_search() -> SlowBuild:
    options = []
    for index in range(500):
        Path(f"include/{index}").mkdir(parents=True)
        options.append(f"-Iinclude/{index}")
    Path("a.c").write_text(
        "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "signal", "math"))
    )
    return SlowBuild(["gcc", "-c", "a.c", *options], ["gcc", "-c", "a.c"])


def large_fork() -> SlowBuild:
    Path("b.c").write_text(
        "#include <string.h>\n#include <sys/mman.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
        "int main(int count, char** words) {\n"
        "  char* heap = mmap(0, 200 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
        "  madvise(heap, 200 << 20, MADV_NOHUGEPAGE); memset(heap, 1, 200 << 20);\n"
        "  for (int i = 0; i < 40; i++)\n"
        '    if (count > 1 ? vfork() : fork()) wait(0); else execl("/bin/true", "true", NULL);\n'
        "}\n"
    )
    shell("cc -O b.c -o builder")
    return SlowBuild(["./builder"], ["./builder", "vfork"])


def always_rebuilt() -> SlowBuild:
    rules = sources(6, 30, '#include "v.h"\n') + "all: $(S:=.o)\n$(S:=.o): v.h\nFORCE:\nv.h: FORCE\n"
    slow = make("write.mk", rules + "\techo '#define V 1' >$@\n", "-j2")
    shell(" ".join(slow))
    fixed = make(
        "compare.mk", rules + "\techo '#define V 1' >$@.tmp; cmp -s $@.tmp $@ || mv $@.tmp $@\n", "-j2"
    )
    return SlowBuild(slow, fixed)


def compiled_twice() -> SlowBuild:
    rules = sources(4, 60) + "%.pic.o: %.c ; $(CC) -O1 -fPIC -c $< -o $@\nCFLAGS = -O1\n"
    return SlowBuild(
        make("twice.mk", "all:\n" + rules + "all: $(S:=.o) $(S:=.pic.o)\n", "-j2"),
        make("once.mk", "all:\n" + rules + "all: $(S:=.pic.o)\n", "-j2"),
        "rm -f *.o",
    )


def dependency_pass() -> SlowBuild:
    rules = sources(10, 1) + "all: $(S:=.o)\n-include $(S:=.d)\n"
    return SlowBuild(
        make("pass.mk", rules + "%.d: %.c ; $(CC) -MM -MF $@ $<\n", "-j2"),
        make("along.mk", rules + "CFLAGS = -MMD -MP\n", "-j2"),
        "rm -f *.o *.d",
    )


def costly_header() -> SlowBuild:
    # Well above the rule's 0.1 s a compile, also on a fast host.
    Path("all.h").write_text(functions("g", 20000, "static inline "))
    rules = sources(8, 1, '#include "all.h"\n') + "all: $(S:=.o)\n"
    precompiled = rules + "$(S:=.o): all.h.gch\nall.h.gch: all.h ; $(CC) $<\n"
    return SlowBuild(make("parse.mk", rules, "-j2"), make("pch.mk", precompiled, "-j2"), "rm -f *.o *.gch")


def libtool_rules() -> str:
    return sources(6, 10) + "all: $(S:=.lo)\n%.lo: %.c\n"


LIBTOOL_RECIPE = "\tlibtool --quiet --tag=CC $(LIBTOOLFLAGS) --mode=compile cc -c $< -o $@\n"


def libtool() -> SlowBuild:
    direct = "\tcc -fPIC -c $< -o $*.pic.o\n\tcc -c $< -o $*.o\n"
    rules = libtool_rules()
    return SlowBuild(
        make("libtool.mk", rules + LIBTOOL_RECIPE), make("direct.mk", rules + direct), "rm -f *.lo"
    )


def static_and_shared() -> SlowBuild:
    command = make("libtool.mk", libtool_rules() + LIBTOOL_RECIPE)
    return SlowBuild(command, [*command, "LIBTOOLFLAGS=--tag=disable-static"], "rm -f *.lo")


def slow_shell() -> SlowBuild:
    recipe = "\t$(SHELL) /usr/bin/libtool --quiet --tag=CC --mode=compile cc -c $< -o $@\n"
    command = make("libtool.mk", "SHELL = /bin/bash\n" + libtool_rules() + recipe)
    return SlowBuild(command, [*command, "SHELL=/bin/dash"], "rm -f *.lo")


def configure_checks() -> SlowBuild:
    checks = "AC_CHECK_FUNCS([fork mmap stat open read write close dup pipe kill alarm sleep])"
    Path("configure.ac").write_text(f"AC_INIT([a], [1])\nAC_PROG_CC\n{checks}\nAC_OUTPUT\n")
    shell("autoconf && ./configure -C")
    return SlowBuild(["./configure"], ["./configure", "-C"])


def slow_linker() -> SlowBuild:
    section = '.section .text.f{0},"ax"\n.globl f{0}\nf{0}: .quad f{1}\n'
    Path("big.s").write_text("".join(section.format(index, index // 2) for index in range(60000)))
    shell("as big.s -o big.o")
    command = ["cc", "-nostdlib", "-static", "-Wl,-e,f0", "big.o", "-o", "big"]
    return SlowBuild(command, [*command, "-fuse-ld=lld"])


def library_load() -> SlowBuild:
    Path("tables.c").write_text(
        "static int x; int* table[1 << 19] = {[0 ...(1 << 19) - 1] = &x};\n"
        "int* entry(int i) { return table[i]; }\n"
    )
    Path("main.c").write_text("int* entry(int); int main(int count) { return *entry(count); }\n")
    shell("cc -shared -fPIC tables.c -o libtables.so && cc main.c -L. -ltables -Wl,-rpath,$PWD -o tool")
    shell("cc -static main.c tables.c -o static-tool")
    loop = "for i in $(seq 30); do ./{}; done"
    return SlowBuild(["sh", "-c", loop.format("tool")], ["sh", "-c", loop.format("static-tool")])


def too_few_jobs() -> SlowBuild:
    command = make("Makefile", sources(8, 60) + "all: $(S:=.o)\nCFLAGS = -O1\n")
    return SlowBuild(command, [*command, "-j2"], "rm -f *.o")


def serial_stretch() -> SlowBuild:
    Path("tables.c").write_text(functions("t", 300))
    rules = sources(6, 50) + "all: tables.o $(S:=.o)\nCFLAGS = -O1\n"
    return SlowBuild(
        make("edge.mk", rules + "$(S:=.o): tables.o\n", "-j2"), make("free.mk", rules, "-j2"), "rm -f *.o"
    )


def waiting() -> SlowBuild:
    rules = "all: ready\n\ttrue\nready:\n"
    return SlowBuild(make("poll.mk", rules + "\tsleep 0.3\n"), make("now.mk", rules + "\ttrue\n"))


def kernel_time() -> SlowBuild:
    copy = "dd if=/dev/zero of=/dev/null status=none "
    return SlowBuild(
        make("bytes.mk", f"copy: ; {copy} bs=1 count=200K\n"),
        make("block.mk", f"copy: ; {copy} bs=200K count=1\n"),
    )


def costly_tool() -> SlowBuild:
    Path("gen.py").write_text("import sys\nprint(sum(index % 7 for index in range(int(sys.argv[1]))))\n")
    rule = "table: ; python3 gen.py {}\n"
    return SlowBuild(make("much.mk", rule.format(10_000_000)), make("little.mk", rule.format(10)))


def slow_compile() -> SlowBuild:
    Path("huge.c").write_text(functions("h", 1200))
    rules = sources(6, 1) + "CFLAGS = -O2\nall: $(S:=.o) huge.o\n"
    return SlowBuild(make("all.mk", rules), make("plain.mk", rules + "huge.o: CFLAGS = -O0\n"), "rm -f *.o")


SLOW_BUILDS: dict[str, Callable[[], SlowBuild]] = {
    plant.__name__.replace("_", "-"): plant
    for plant in (
        *(
            always_rebuilt,
            compiled_twice,
            static_and_shared,
            dependency_pass,
            costly_header,
            configure_checks,
        ),
        *(make_implicit_rules, make_shell, builder_time, libtool, slow_shell, include_search),
        *(slow_linker, library_load, large_fork, close_all),
        *(too_few_jobs, serial_stretch, kernel_time, costly_tool, slow_compile, waiting),
    )
}
