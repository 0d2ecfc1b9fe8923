import pytest
from harness import ROOT, run


@pytest.fixture(scope="session")
def libiberty(tmp_path_factory):
    """The path of its configure script."""
    folder = tmp_path_factory.mktemp("binutils")
    run(ROOT / "tools/unpack-libiberty", folder, check=True)
    return folder / "libiberty/configure"
