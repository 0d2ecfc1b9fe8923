"""`ktrace doctor --kconfig`, against the Kconfig files of Debian's linux-source-6.1."""

import json
import re

import pytest
from harness import ktrace, run


def enabled(text):
    return set(re.findall(r"^(CONFIG_\w+)=y$", text, re.MULTILINE))


@pytest.mark.slow
def test_the_options_take_effect_on_top_of_x86_64_defconfig(here):
    wanted = ["*/Kconfig*", "*/Makefile*", "*/scripts/*", "*/arch/x86/configs/*"]
    run(
        "tar",
        "xf",
        "/usr/src/linux-source-6.1.tar.xz",
        "--strip-components=1",
        "--wildcards",
        *wanted,
        check=True,
    )
    config = here / ".config"
    run("make", "x86_64_defconfig", check=True)
    before = enabled(config.read_text())
    fragment = ktrace("doctor", "--kconfig").stdout
    config.write_text(config.read_text() + fragment)
    run("make", "olddefconfig", check=True)

    options = json.loads(ktrace("doctor", "--kconfig", "--format", "json").stdout)["rows"]
    assert (
        {"CONFIG_DEBUG_INFO_BTF", "CONFIG_BPF_EVENTS"} < enabled(fragment) == {row["name"] for row in options}
    )
    assert enabled(fragment) - enabled(config.read_text()) == set()
    assert {row["name"] for row in options if row["in_defconfig"]} == enabled(fragment) & before
