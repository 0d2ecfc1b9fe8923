# Verbs only: CMakeLists.txt describes the build.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 600
BUILD = MAKEFLAGS= cmake --build build -j $(JOBS) -- --no-print-directory
# $(call variant,PRESET,TARGETS)
variant = cmake --preset $1 >/dev/null && MAKEFLAGS= cmake --build build/$1 -j $(JOBS) -- --no-print-directory $2

.PHONY: all static deb install demo test-programs test test-quick check-all guest-programs test-guests \
  sanitized-programs sanitize fuzz lint format bench clean
.NOTPARALLEL:

# CMake decides whether the build can go ahead, but stops at the first thing that it lacks.
all:
	@test -f build/Makefile || cmake -S . -B build --log-level=WARNING || { tools/install-deps --check build; exit 1; }
	@$(BUILD) ktrace

static: all
	@$(BUILD) ktrace-static

deb: all
	@tools/install-deps --check deb
	@tools/make-deb

# An install by root would leave a manifest that the checkout's owner cannot write.
install: all
	@rm -f build/install_manifest.txt
	@DESTDIR='$(DESTDIR)' cmake --install build --prefix '$(PREFIX)'

demo:
	@tools/install-deps build demo
	@$(MAKE) --no-print-directory all
	@tools/demo

test-programs:
	@tools/install-deps build test
	@tools/unpack-servers
	@cmake -S . -B build --log-level=WARNING -DKTRACE_TESTS=ON
	@$(BUILD) all ktrace-static

test:
	@tools/timed 'make test' $(MAKE) --no-print-directory test-quick

test-quick: test-programs
	@tools/run-tests quick

check-all:
	@FUZZ_SECONDS=$(FUZZ_SECONDS) .ci/run --all

guest-programs:
	@tools/install-deps build arm64
	@tools/arm64-root
	@$(call variant,arm64,ktrace-static)

test-guests: test-programs guest-programs
	@tools/run-tests --guest 6.1
	@tools/run-tests --guest 6.12
	@/usr/bin/python3 -B -m pytest tests/arm64

sanitized-programs:
	@tools/install-deps build test sanitize
	@$(call variant,address,ktrace unit-tests fuzz)
	@$(call variant,thread,ktrace)

sanitize:
	@test "$$(id -u)" = 0 || { echo "make sanitize needs root, since the recorder's threads need BPF" >&2; exit 1; }
	@$(MAKE) --no-print-directory test-programs sanitized-programs
	@tools/sanitize
	@tools/fuzz --quick

fuzz:
	@tools/install-deps build test sanitize
	@$(call variant,address,fuzz)
	@tools/fuzz $(FUZZ_SECONDS)

lint: test-programs
	@tools/install-deps lint
	@tools/lint

format:
	@tools/lint --fix

bench: test-programs
	@tools/install-deps bench
	@unshare --mount /usr/bin/python3 -B tools/bench/bench.py $(BENCH)

clean:
	rm -rf build
