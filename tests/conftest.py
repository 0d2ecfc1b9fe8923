import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "live")

# A shell starts a job in the background with these ignored, and the tests' programs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def here(monkeypatch):
    """Each test starts in an empty folder that any user can reach, outside any make or sudo."""
    folder = Path(tempfile.mkdtemp(prefix="ktrace-test-")).resolve()
    folder.chmod(0o777)
    monkeypatch.chdir(folder)
    for name in list(os.environ):
        if name.startswith(("SUDO_", "MAKE", "MFLAGS", "NO_COLOR")):
            monkeypatch.delenv(name)
    state = Path(tempfile.mkdtemp(prefix="ktrace-state-"))
    state.chmod(0o777)
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    yield folder
    shutil.rmtree(folder)
    shutil.rmtree(state)


@pytest.fixture(autouse=True)
def source(request):
    import harness

    name = getattr(request, "param", "bpf")
    harness.SOURCE_FLAGS[:] = ["--source", name]
    return name


@pytest.fixture
def cgroup():
    """A new cgroup beneath the test's own. Processes that are left in it are killed."""
    from live import Cgroup

    group = Cgroup()
    yield group
    group.remove()


@pytest.fixture(scope="session")
def libiberty(tmp_path_factory):
    """The path of libiberty's configure script."""
    from harness import ROOT, run

    folder = tmp_path_factory.mktemp("binutils")
    run(ROOT / "tools/unpack-libiberty", folder, check=True)
    return folder / "libiberty/configure"


def pytest_runtest_setup(item):
    if (
        item.path.parent.name in ("kernel", "abuse", "seconds", "builds", "farm", "bench")
        and os.geteuid() != 0
    ):
        pytest.skip("needs root; without it, `make test` runs only a core of the kernel tests, in a guest")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    result = (yield).get_result()
    if result.skipped and os.environ.get("KTRACE_NO_SKIPS"):
        result.outcome = "failed"
        result.longrepr = f"unexpected skip: {result.longrepr}"
