"""The GitHub action and the GitLab job. Stand-ins for the two runners run their scripts as written."""

import os
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from harness import KTRACE, NOBODY, ROOT, extra_tool, report, run, write_files

SHIPPED = ROOT / "packaging/ci"
ACTION = yaml.safe_load((SHIPPED / "action.yml").read_text())
GITLAB_JOB = yaml.safe_load((SHIPPED / "gitlab.yml").read_text())[".ktrace"]
GITHUB_EXAMPLE, GITLAB_EXAMPLE = re.findall(
    r"^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S
)
GATES = "open=+10%\nprocesses=+10%"
SLOWER = "make -s N=40"


@dataclass
class Job:
    code: int
    stdout: str
    stderr: str
    summary: str
    saved: bool


class Runner:
    """Gives each job a fresh checkout. The cache is one file."""

    def __init__(self, here):
        self.here, self.cache = here, here / "cache.db"
        self.become("root")
        for folder in ("bin", "refusing"):
            (here / folder).mkdir()
        shutil.copy(KTRACE, here / "bin/ktrace")
        write_files({"refusing/sudo": "#!/bin/sh\necho 'sudo: a password is required' >&2\nexit 1\n"})
        os.chmod("refusing/sudo", 0o755)

    def become(self, who):
        """The sudoers file of `sudoer` is in a mount namespace of its own, and allows only ktrace."""
        self.prefix, self.path = [], f"{self.here}/bin:/usr/bin:/bin"
        if who == "sudoer":
            rule = f"nobody ALL=(root) NOPASSWD: {self.here}/bin/ktrace"
            write_files({"sudoers": f"Defaults env_reset, !fqdn\n{rule}\n"})
            os.chmod("sudoers", 0o440)
            mount = f'mount --bind {self.here}/sudoers /etc/sudoers && exec "$@"'
            self.prefix = ["unshare", "--mount", "sh", "-c", mount, "sh"]
        else:
            self.path = f"{self.here}/refusing:{self.path}"
        self.uid = 0 if who == "root" else NOBODY
        self.prefix += ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]

    def check_out(self, folder):
        self.work = Path(tempfile.mkdtemp(dir=self.here))
        self.tree, self.temp = self.work / "tree", self.work / "a temp"
        write_files(
            {self.tree / "Makefile": "N = 1\nall:\n\t@for i in $$(seq $(N)); do cat /dev/null; done\n"}
        )
        shutil.copytree(SHIPPED, self.tree / folder)
        self.temp.mkdir()

    def shell(self, words, variables, cwd="."):
        run("chown", "-R", f"{self.uid}:{self.uid}", self.work, check=True)
        variables = {"PATH": self.path, "HOME": str(self.temp), "TMPDIR": str(self.temp)} | variables
        return run(*self.prefix, *words, cwd=self.tree / cwd, env=variables)

    def saved_source(self):
        return report("tool", self.cache)["meta"]["recordings"][0]["source"]


class GitHub(Runner):
    def job(self, build="make -s", branch="main", gates="", options="", event="push", variables=(), **inputs):
        self.check_out(".github/actions/ktrace")
        inputs |= {"run": build, "fail-over": gates, "options": options}
        context = {
            f"inputs.{name}": inputs.get(name, about.get("default"))
            for name, about in ACTION["inputs"].items()
        }
        context |= {"github.event.repository.default_branch": "main", "toJSON(matrix)": "null"}
        context |= {"github.run_id": "7", "github.run_attempt": "1"}

        def expand(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: context[match[1]], text)

        summary, output, script = (self.work / name for name in ("summary", "output", "script"))
        summary.write_text("Of an earlier command\n")
        github = {"WORKFLOW": "ci", "JOB": "build", "EVENT_NAME": event, "REF": f"refs/heads/{branch}"}
        github |= {
            "OUTPUT": output,
            "STEP_SUMMARY": summary,
            "ACTION_PATH": self.tree / ".github/actions/ktrace",
        }
        variables = dict(variables) | {f"GITHUB_{name}": str(value) for name, value in github.items()}
        variables |= {"RUNNER_TEMP": str(self.temp), "RUNNER_ARCH": "X64"}
        job = Job(0, "", "", "", False)
        for step in ACTION["runs"]["steps"]:
            if "if" in step:
                name = re.fullmatch(r"\$\{\{ !cancelled\(\) && (\S+) == 'true' \}\}", step["if"])[1]
                if context.get(name) != "true":
                    continue
            elif job.code != 0:
                continue
            if "run" in step:
                script.write_text(step["run"])
                output.write_text("")
                done = self.shell(
                    [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", script],
                    variables | {name: expand(value) for name, value in step["env"].items()},
                    expand(step.get("working-directory", ".")),
                )
                job = Job(done.returncode, job.stdout + done.stdout, job.stderr + done.stderr, "", False)
                for name, value in re.findall(r"^(.*?)=(.*)", output.read_text(), re.M):
                    context[f"steps.{step['id']}.outputs.{name}"] = value
            elif "/save@" in step["uses"]:
                shutil.copy(expand(step["with"]["path"]), self.cache)
                self.key, job.saved = expand(step["with"]["key"]), True
            elif self.cache.exists() and self.key.startswith(expand(step["with"]["restore-keys"])):
                shutil.copy(self.cache, expand(step["with"]["path"]))
        self.recording = expand(ACTION["outputs"]["recording"]["value"])
        earlier, job.summary = summary.read_text().split("\n", 1)
        assert earlier == "Of an earlier command"
        return job


class GitLab(Runner):
    def job(self, build="make -s", branch="main", gates="", options="", variables=()):
        self.check_out("ci/ktrace")
        variables = dict(variables) | {"CI_PROJECT_DIR": str(self.tree), "CI_DEFAULT_BRANCH": "main"}
        variables |= {"KTRACE_RUN": build, "KTRACE_FAIL_OVER": gates, "KTRACE_OPTIONS": options}
        variables |= {"CI_COMMIT_BRANCH": branch} if branch else {}  # A merge request's pipeline has none.
        condition = f"$CI_COMMIT_BRANCH {'==' if branch == 'main' else '!='} $CI_DEFAULT_BRANCH"
        (rule,) = (rule for rule in GITLAB_JOB["rules"] if rule["if"] == condition)
        variables |= GITLAB_JOB["variables"] | rule.get("variables", {})
        cache, (artifact,) = GITLAB_JOB["cache"], GITLAB_JOB["artifacts"]["paths"]
        cached, before = self.tree / cache["paths"][0], self.cache.exists() and self.cache.read_bytes()
        if self.cache.exists():
            cached.parent.mkdir()
            shutil.copy(self.cache, cached)
        done = self.shell(["sh", "-ec", "\n".join(GITLAB_JOB["script"])], variables)
        assert cache["when"] == GITLAB_JOB["artifacts"]["when"] == "always"
        if variables[cache["policy"][1:]] == "pull-push":
            self.cache.unlink(missing_ok=True)
            if cached.exists():
                shutil.copy(cached, self.cache)
        summary = (self.tree / artifact).read_text()
        assert done.stdout.endswith(summary) and os.listdir(self.temp) == []
        saved = before != (self.cache.exists() and self.cache.read_bytes())
        return Job(done.returncode, done.stdout.removesuffix(summary), done.stderr, summary, saved)


@pytest.fixture(params=[GitHub, GitLab])
def ci(request, here):
    return request.param(here)


@pytest.mark.parametrize(("who", "recorded_by"), [("root", "bpf"), ("sudoer", "bpf"), ("user", "ptrace")])
def test_the_default_branch_saves_a_baseline_and_others_are_gated_against_it(ci, who, recorded_by):
    ci.become(who)
    early = ci.job(branch="topic", gates=GATES)
    assert (early.code, early.saved) == (
        0,
        False,
    ) and "no baseline yet, so no gate was judged" in early.summary
    first = ci.job(gates=GATES)
    assert (first.code, first.saved, ci.saved_source()) == (0, True, recorded_by), first
    assert "### Findings" in first.summary and "password" not in first.stderr

    same, worse = ci.job(branch="topic", gates=GATES), ci.job(SLOWER, branch="", gates=GATES)
    assert (same.code, same.saved, worse.code, worse.saved) == (0, False, 1, False), (same, worse)
    assert "passed" in same.summary and "failed" in worse.summary and "### Findings" in worse.summary
    assert "no baseline" not in same.summary and "--fail-over processes=+10%" in worse.stderr
    assert ci.job(SLOWER, branch="topic").code == 0

    merged = ci.job(SLOWER, gates=GATES)
    assert (merged.code, merged.saved) == (1, True)
    assert ci.job(SLOWER, branch="topic", gates=GATES).code == 0


@pytest.mark.parametrize("who", ["root", "sudoer", "user"])
def test_the_build_keeps_its_user_its_environment_its_output_and_its_tree(ci, who):
    ci.become(who)
    ci.job()
    build = """id -u; echo "$CC" '"$(a)" `b` *'; echo grumble >&2
        find . -name '*.db*' -o -name '*ktrace*' -type f -o -name .ktrace"""
    job = ci.job(build, variables={"CC": "my cc", "SUDO_UID": "1"})
    assert (job.code, job.stdout) == (0, f'{ci.uid}\nmy cc "$(a)" `b` *\n') and "grumble\n" in job.stderr


@pytest.mark.parametrize(
    ("build", "code"), [("exit 3", 3), ("exit 125", 125), ("false | cat\ntrue", 1), ("kill -9 $$", 137)]
)
def test_a_failed_build_keeps_its_exit_code_and_is_not_saved(ci, build, code):
    ci.job()
    job = ci.job(build, gates=GATES)
    assert (job.code, job.saved) == (
        code,
        False,
    ) and f"The build exited {code}, so it was neither" in job.summary


@pytest.mark.parametrize("size", [0, 20, 9000])
def test_a_damaged_baseline_is_named_and_replaced(ci, size):
    ci.job()
    os.truncate(ci.cache, size)
    for branch in ("topic", "main"):
        job = ci.job(SLOWER, branch=branch, gates=GATES)
        assert (job.code, job.saved) == (0, branch == "main")
        assert "baseline is damaged" in job.summary and "baseline.db" in job.summary
    assert ci.saved_source() == "bpf"


def test_a_baseline_of_another_source_fails_no_gate(ci):
    ci.job()
    ci.become("user")
    job = ci.job(SLOWER, branch="topic", gates=GATES)
    assert job.code == 0
    assert "by bpf at detail full, and this build by ptrace at detail full" in job.summary


def test_an_incomplete_baseline_fails_no_gate(ci):
    ci.job()
    ci.cache.unlink()
    run(KTRACE, "-o", ci.cache, "--", "sh", "-c", "sleep 1.5; kill -9 $PPID")
    with closing(sqlite3.connect(ci.cache)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    job = ci.job(SLOWER, branch="topic", gates=GATES)
    assert job.code == 0 and "baseline is incomplete" in job.summary, job


def test_a_gate_that_is_misspelt_or_not_measured_fails_the_job(ci):
    for _ in ("with no baseline", "with one"):
        job = ci.job("echo built", gates="opn=+10%", options="--detail process")
        assert (job.code, job.stdout) == (2, "built\n") and "opn=+10% names no metric" in job.summary
    job = ci.job(gates="open=+10%", options="--detail process")
    assert job.code == 2 and "cannot be judged" in job.summary


def test_a_sudoer_may_ask_for_ptrace(ci):
    ci.become("sudoer")
    assert ci.job(options="--source ptrace").code == 0 and ci.saved_source() == "ptrace"


def test_if_ktrace_cannot_start_the_summary_says_that_nothing_was_built(ci):
    wrong_option = ci.job("echo built", options="--detail most")
    os.remove("bin/ktrace")
    for job in (wrong_option, ci.job("echo built")):
        assert (job.code, job.stdout, job.saved) == (
            125,
            "",
            False,
        ) and "the build has not run" in job.summary


def test_the_inputs_and_the_output_of_the_action(here):
    ci = GitHub(here)
    os.rename("bin/ktrace", "my ktrace")
    inputs = {"ktrace": str(here / "my ktrace"), "working-directory": ".github", "name": "'$(exit 9)\nkey=x"}
    job = ci.job("pwd", **inputs)
    assert (job.code, job.stdout) == (0, f"{ci.tree}/.github\n") and report("tool", ci.recording)["rows"]
    assert "no baseline" not in ci.job("pwd", **inputs).summary
    assert "no baseline" in ci.job("pwd", **inputs | {"name": "other"}).summary
    assert not ci.job("pwd", event="pull_request_target", **inputs).saved


def test_no_script_has_an_expression_pasted_in_and_each_passes_shellcheck():
    scripts = [("bash", step["run"]) for step in ACTION["runs"]["steps"] if "run" in step]
    for shell, script in (*scripts, *(("sh", script) for script in GITLAB_JOB["script"])):
        done = run("shellcheck", "--shell", shell, "-", input=script)
        assert "${{" not in script and done.returncode == 0, done.stdout


def test_the_gitlab_example_sets_only_variables_that_are_read():
    example = yaml.safe_load(GITLAB_EXAMPLE)
    assert (
        example["include"] == [{"local": "ci/ktrace/gitlab.yml"}] and example["build"]["extends"] == ".ktrace"
    )
    script = (SHIPPED / "record-and-compare").read_text()
    assert all(f"${{{name}:" in script for name in example["build"]["variables"])


def test_actionlint_accepts_the_example_and_the_actions_own_steps():
    # actionlint reads only the metadata of a local action, so its steps also go into a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {
        "runs-on": "ubuntu-latest",
        "strategy": {"matrix": {"cc": ["gcc"]}},
        "steps": ACTION["runs"]["steps"],
    }
    job["outputs"] = {name: about["value"] for name, about in ACTION["outputs"].items()}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    shutil.copytree(SHIPPED, ".github/actions/ktrace")
    os.mkdir(".git")

    def lint(example, steps):
        write_files({".github/workflows/example.yml": example, ".github/workflows/steps.yml": steps})
        return run(extra_tool("actionlint"))

    done = lint(GITHUB_EXAMPLE, steps)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    misspelt = lint(
        GITHUB_EXAMPLE.replace("fail-over:", "gates:"), steps.replace("restore-keys:", "prefixes:")
    )
    assert '"gates"' in misspelt.stdout and '"prefixes"' in misspelt.stdout
