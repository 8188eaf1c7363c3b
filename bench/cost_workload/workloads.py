"""A library under its traffic script, and WordPress and the Laravel example under FPM.

A virtual core's speed drifts by a third within a minute, so each runs its modes side by side.
"""

import math
import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from frameworks_workload import laravel
from frameworks_workload.browser import Browser
from frameworks_workload.staging import Staging
from wordpress_workload import recording, site, traffic
from wordpress_workload.process import Server, WorkloadError

from .modes import HERE, Mode, Run, peak_bytes, wait

SEED, CLIENTS, WARM_UP_REQUESTS = 2, 2, 24
SETTINGS = ["opcache.enable_cli=1", "opcache.file_update_protection=0", "pcov.enabled=0"]


class Library:
    """One unit of work is one round of the traffic script. The modes run at once on one core."""

    trial_units = 30

    def __init__(self, name: str, scratch: Path) -> None:
        self.name, self.scratch = name, scratch

    def run(self, modes: list[Mode], units: int) -> list[Run]:
        core = {max(os.sched_getaffinity(0))}
        with ThreadPoolExecutor(len(modes), initializer=os.sched_setaffinity, initargs=(0, core)) as pool:
            return list(pool.map(lambda mode: self._run(mode, mode.part_of(units)), modes))

    def _run(self, mode: Mode, units: int) -> Run:
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        subprocess.check_call([HERE.parent / "libraries/prepare", self.name], cwd=root)
        ini = [*SETTINGS, f"auto_append_file={HERE / 'peak.php'}", *([] if mode.asis else mode.ini)]
        command = ["php", *(f"-d{line}" for line in ini), "run.php", str(units)]
        if mode.asis:
            command = [mode.asis, "record", "--include", "src/**", *mode.flags, "--", *command]
        quiet = subprocess.DEVNULL
        seconds = wait(subprocess.Popen(command, cwd=root, stdout=quiet, stderr=quiet, text=True))
        run = Run(seconds, peak_bytes(root / "status.txt"))
        if mode.asis:
            run.take_recordings(mode.asis, root)
        return run


class Visit:
    """One server in one mode, while it is being measured."""

    def __init__(self, fpm: Server, root: Path, mode: Mode) -> None:
        self.fpm, self.root, self.mode = fpm, root, mode
        self.tracer = recording.Tracer(mode.asis, fpm, root, mode.flags) if mode.asis else None
        self.cpu_before = fpm.cpu_seconds()
        self.responses: list[traffic.Response] = []
        self.peaks: list[int] = []

    def note(self, responses: Iterable[traffic.Response]) -> None:
        self.responses += responses
        if problems := [response.problem for response in self.responses if response.problem]:
            raise WorkloadError(f"{self.mode.name}: {problems[0]}")
        master = self.fpm.pid()
        workers = Path(f"/proc/{master}/task/{master}/children").read_text().split()
        self.peaks.append(max(peak_bytes(Path(f"/proc/{pid}/status")) for pid in workers))

    def leave(self) -> None:
        if self.tracer:
            self.tracer.leave()

    def result(self) -> Run:
        growth = self.peaks[-1] - self.peaks[len(self.peaks) // 2]
        run = Run(self.fpm.cpu_seconds() - self.cpu_before, self.peaks[-1], growth)
        if self.responses:
            run.p50_ms, run.p99_ms = (traffic.percentile_ms(self.responses, share) for share in (0.5, 0.99))
        if self.tracer and self.mode.asis:
            run.cpu_seconds += wait(self.tracer.child)
            run.take_recordings(self.mode.asis, self.root)
        return run


# Sends a server the units of work in this range, and returns the responses that it timed.
Sender = Callable[[range], Iterable[traffic.Response]]


class Served(ABC):
    """Each mode has its own server, and they take short turns."""

    name: str
    trial_units: int
    units_in_a_turn: int

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    @abstractmethod
    def start(self, folder: Path, mode: Mode, units: int, servers: ExitStack) -> tuple[Visit, Sender]:
        """Leaves the server warm."""

    def run(self, modes: list[Mode], units: int) -> list[Run]:
        turns = math.ceil(units / self.units_in_a_turn)
        with ExitStack() as servers:
            with ExitStack() as tracers:
                visits = []
                for number, mode in enumerate(modes):
                    visits.append(self.start(self.scratch / f"{self.name}{number}", mode, units, servers))
                    tracers.callback(visits[-1][0].leave)
                for turn in range(turns):
                    for visit, send in visits[:: -1 if turn % 2 else 1]:
                        part = visit.mode.part_of(units)
                        visit.note(send(range(part * turn // turns, part * (turn + 1) // turns)))
            runs = [visit.result() for visit, _ in visits]
        return runs


class WordPress(Served):
    """One unit of work is one request."""

    name, trial_units, units_in_a_turn = "WordPress", 40, 8

    def start(self, folder: Path, mode: Mode, units: int, servers: ExitStack) -> tuple[Visit, Sender]:
        wordpress, requests = site.Site(folder), traffic.plan(units, SEED)
        servers.callback(wordpress.down)
        port = wordpress.up(None, mode.ini, None)["port"]
        traffic.run(wordpress, math.ceil(WARM_UP_REQUESTS * mode.share), SEED, CLIENTS)
        wordpress.sql(traffic.RESET_SQL)
        cookies = traffic.send(port, traffic.LOGIN).cookies

        def send(numbers: range) -> list[traffic.Response]:
            with ThreadPoolExecutor(CLIENTS) as pool:
                return list(pool.map(lambda number: traffic.send(port, requests[number], cookies), numbers))

        return Visit(wordpress.fpm, wordpress.docroot, mode), send


class Laravel(Served):
    """One unit of work is all the visits of bench/frameworks, from the same database."""

    name, trial_units, units_in_a_turn = "Laravel", 2, 1

    def start(self, folder: Path, mode: Mode, units: int, servers: ExitStack) -> tuple[Visit, Sender]:
        staging = Staging(laravel.PLAIN, folder / "shop", folder, None)
        if not folder.exists():
            staging.check_out()
        staging.deploy()
        staging.settings += [f"-d{line}" for line in ["opcache.file_update_protection=0", *mode.ini]]
        fpm, socket = servers.enter_context(staging.fpm())
        database = staging.root / laravel.PLAIN.database
        seeded = database.read_bytes()

        def send(numbers: range) -> list[traffic.Response]:
            for _ in numbers:
                database.write_bytes(seeded)
                browser = Browser(socket, staging.root)
                for visit in laravel.PLAIN.visits:
                    visit(browser)
                if browser.surprises:
                    raise WorkloadError(f"{mode.name}: {browser.surprises[0]}")
            return []

        send(range(1))
        return Visit(fpm, staging.root, mode), send


Workload = Library | Served
