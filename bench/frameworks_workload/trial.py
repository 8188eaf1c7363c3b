"""The stages of a trial. Each leaves its checkout and its figures in the trial's folder, for the next."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from wordpress_workload.figures import Figures, function_figures
from wordpress_workload.process import WorkloadError
from wordpress_workload.recording import search

from .application import IMKE, MISTYPED, PASSWORD, TOMAS, Application, Change, Edits, edited
from .manual import ManualStaging
from .staging import Staging, commit, git

SUITE = "tests/current-behaviour"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


class Trial:
    def __init__(self, application: Application, asis: Path, folder: Path, is_short: bool) -> None:
        self.application, self.binary, self.folder, self.is_short = application, asis, folder, is_short
        self.logs, self.canaries = folder / "logs", folder / "canaries.json"
        # A checkout is moved here after its stage, so that nothing is left at the path where it ran.
        self.recorded, self.generated = folder / "recorded", folder / "generated"
        self.visits = 1 if is_short else len(application.visits)
        self.bugs = dict(list(application.bugs.items())[:2]) if is_short else application.bugs
        self.harmless = dict(list(application.harmless.items())[-1:]) if is_short else application.harmless
        self.logs.mkdir(parents=True, exist_ok=True)

    def asis(self, root: Path, step: str, *words: str) -> subprocess.CompletedProcess[str]:
        started = time.monotonic()
        done = subprocess.run(
            [str(self.binary), *words], cwd=root, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="replace", check=False,
        )
        (self.logs / f"{step.replace(' ', '-')}.log").write_text(done.stderr + done.stdout)
        say(f"{step}: exit {done.returncode} in {time.monotonic() - started:.0f} s")
        return done

    def stage(self, path: str, asis: Path | None) -> Staging:
        remove(self.folder / path)
        staging = Staging(self.application, self.folder / path, self.logs, asis)
        staging.check_out()
        return staging

    def clone(self, origin: Path, path: str) -> Path:
        if not origin.exists():
            raise WorkloadError(f"{origin} is missing: run the stage before this one, with the same --keep")
        clone = self.folder / path
        remove(clone)
        git(self.folder, "clone", "--quiet", str(origin), str(clone))
        shutil.copytree(origin / "vendor", clone / "vendor")
        return clone

    def validate(self) -> Figures:
        """Proves without asis that each bug shows in the running application, and no harmless edit does."""
        staging = self.stage("validation", None)

        def behaviour(changes: Sequence[Change]) -> object:
            with edited(staging.root, changes):
                # Deploying removes every file that git does not know.
                git(staging.root, "add", "--all")
                staging.deploy()
                browser = staging.serve(self.visits)
                if any(it.status >= 500 for it in browser.exchanges) or (browser.surprises and not changes):
                    raise WorkloadError("\n".join(browser.surprises))
                staging.work_off_queue()
                return browser.exchanges, staging.run_command(), staging.rows()

        usual = behaviour([])
        bugs = {**self.bugs, **self.application.job_bugs}
        return {
            "bugs_that_do_not_show": [name for name, changes in bugs.items() if behaviour(changes) == usual],
            "harmless_that_show": [name for name, changes in self.harmless.items() if behaviour(changes) != usual],
        }

    def manual(self) -> Figures:
        """Follows the framework's page, and checks the result in a clone that has only vendor/."""
        remove(self.folder / "manual")
        staging = ManualStaging(self.application, self.folder / "manual", self.logs, self.binary)
        staging.check_out()
        staging.deploy()
        staging.follow()
        printed = self.asis(staging.root, "manual generate", "generate", "--json").stdout
        locked = [it["name"] for it in json.loads(printed or "{}").get("requests", []) if it["tests"]]
        commit(staging.root, "Lock current behaviour")
        is_green = self.asis(self.clone(staging.root, "manual-ci"), "manual check", "check").returncode == 0
        return {"page_works": is_green and {"public/index.php", self.application.console} <= set(locked)}

    def record(self) -> Figures:
        staging = self.stage("staging/www/current", self.binary)
        staging.deploy()
        browser = staging.serve(self.visits)
        if browser.surprises:
            raise WorkloadError("\n".join(browser.surprises))
        staging.work_off_queue()
        staging.run_command()

        canaries = {"password": PASSWORD, "mistyped password": MISTYPED, "Imke's address": IMKE, "Tomas's address": TOMAS}
        for user, digest in staging.query(f"SELECT name, password FROM {self.application.users_table}"):
            canaries[f"{user}'s hash"] = digest.rpartition("$")[2]
        for machine in self.application.settings:
            for name, secret in self.application.secrets(machine).items():
                canaries[f"{name} of {machine}"] = secret.removeprefix("base64:")
        self.canaries.write_text(json.dumps(canaries | browser.secrets))
        remove(self.recorded)
        staging.root.rename(self.recorded)
        return {"requests_sent": len(browser.exchanges), "request_kinds": len({it.kind() for it in browser.exchanges})}

    def generate(self) -> Figures:
        laptop = self.clone(self.recorded, "laptop/code/app")
        shutil.copytree(self.recorded / ".asis/recordings", laptop / ".asis/recordings")
        self.application.configure(laptop, "laptop")
        self.asis(laptop, "init", "init")
        printed = self.asis(laptop, "generate", "generate", "--json").stdout
        if not printed:
            raise WorkloadError(f"asis generate printed no report; see {self.logs}")
        commit(laptop, "Lock current behaviour")
        remove(self.generated)
        laptop.rename(self.generated)

        report = json.loads(printed)
        functions = function_figures([it for it in report["functions"] if it["name"].startswith("App\\")])
        skipped = [why for it in report["requests"] for why in it["skipped"] if why["reason"] != "over-budget"]
        return {
            "public": functions["public"],
            "locked": functions["with_a_test"],
            "not_locked": functions["remaining"],
            "request_tests": sum(it["tests"] for it in report["requests"]),
            "requests_refused": sum(why["count"] for why in skipped),
        }

    def judge(self) -> Figures:
        clone = self.clone(self.generated, "ci/build")
        committed = [clone / it for it in git(clone, "ls-files", "-z", SUITE, "asis.toml").split("\0") if it]
        fixtures = [it for it in committed if it.suffix == ".json" and it.parent != clone / SUITE / "asis"]
        leaks = search((it.read_bytes() for it in committed), json.loads(self.canaries.read_text()))
        phpunit = self.asis(clone, "phpunit", "exec", "--", "phpunit", "-c", f"{SUITE}/phpunit.xml")
        is_green = bool(fixtures) and phpunit.returncode == 0 and self.asis(clone, "check", "check").returncode == 0

        def ending_in(status: int, edits: Edits) -> list[str]:
            names = []
            for name, changes in edits.items() if is_green else ():
                with edited(clone, changes):
                    refreshed = self.asis(clone, f"refresh {name}", "refresh").returncode
                    if refreshed == self.asis(clone, f"check {name}", "check", "--fail-fast").returncode == status:
                        names.append(name)
                git(clone, "checkout", "--", SUITE)
                git(clone, "clean", "-fdq", SUITE)
            return names

        job_bugs = {} if self.is_short else self.application.job_bugs
        caught, job_caught, green = ending_in(1, self.bugs), ending_in(1, job_bugs), ending_in(0, self.harmless)
        # A cache that an edit had left behind would make the later verdicts worthless.
        is_green = is_green and self.asis(clone, "check again", "check").returncode == 0
        return {
            "green_in_clone": is_green,
            "bugs": len(self.bugs),
            "bugs_caught": len(caught),
            **({"job_bug_caught": len(job_caught) == len(job_bugs)} if job_bugs else {}),
            "harmless": len(self.harmless),
            "harmless_green": len(green),
            "misjudged": [it for it in [*self.bugs, *job_bugs, *self.harmless] if it not in caught + job_caught + green],
            "leaks": leaks["canaries_found"],
            "fixture_lines": sum(it.read_bytes().count(b"\n") for it in fixtures),
        }
