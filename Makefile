# Verbs only: CMakeLists.txt describes the build.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
BUILD = MAKEFLAGS= cmake --build build -j $(JOBS) -- --no-print-directory

.PHONY: all static demo test test-programs lint bench format install clean
.NOTPARALLEL:

all:
	@tools/install-deps --check build
	@test -f build/Makefile || cmake -S . -B build --log-level=WARNING
	@$(BUILD) ktrace

static: all
	@$(BUILD) ktrace-static

demo:
	@tools/install-deps build demo
	@$(MAKE) --no-print-directory all
	@tools/demo

test-programs:
	@tools/install-deps build test
	@cmake -S . -B build --log-level=WARNING -DKTRACE_TESTS=ON
	@$(BUILD) all ktrace-static

test: test-programs
	@tools/run-tests

lint: test-programs
	@tools/install-deps lint
	@tools/lint

bench: test-programs
	@tools/install-deps bench
	@unshare --mount /usr/bin/python3 -B tools/bench/bench.py $(BENCH)

format:
	@tools/lint --fix

install: all
	@cmake --install build --prefix $(PREFIX)

clean:
	rm -rf build
