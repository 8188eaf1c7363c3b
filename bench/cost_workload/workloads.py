"""A library under its traffic script, and WordPress under FPM.

A virtual core's speed drifts by a third within a minute, so each runs its modes side by side.
"""

import math
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from wordpress_workload import recording, site, traffic
from wordpress_workload.process import WorkloadError

from .modes import HERE, Mode, Run, peak_bytes, wait

SEED, CLIENTS, WARM_UP_REQUESTS, REQUESTS_IN_A_TURN = 2, 2, 24, 8
SETTINGS = ["opcache.enable_cli=1", "opcache.file_update_protection=0", "pcov.enabled=0"]


class Library:
    """One unit of work is one round of the traffic script. The modes run at once on one core."""

    trial_units = 30

    def __init__(self, asis: str, name: str, scratch: Path) -> None:
        self.asis, self.name, self.scratch = asis, name, scratch

    def run(self, modes: list[Mode], units: int) -> list[Run]:
        core = {max(os.sched_getaffinity(0))}
        with ThreadPoolExecutor(len(modes), initializer=os.sched_setaffinity, initargs=(0, core)) as pool:
            return list(pool.map(lambda mode: self._run(mode, mode.part_of(units)), modes))

    def _run(self, mode: Mode, units: int) -> Run:
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        subprocess.check_call([HERE.parent / "libraries/prepare", self.name], cwd=root)
        ini = [*SETTINGS, f"auto_append_file={HERE / 'peak.php'}", *(mode.ini if mode.flags is None else [])]
        command = ["php", *(f"-d{line}" for line in ini), "run.php", str(units)]
        if mode.flags is not None:
            command = [self.asis, "record", "--include", "src/**", *mode.flags, "--", *command]
        quiet = subprocess.DEVNULL
        seconds = wait(subprocess.Popen(command, cwd=root, stdout=quiet, stderr=quiet, text=True))
        run = Run(seconds, peak_bytes(root / "status.txt"))
        if mode.flags is not None:
            run.take_recordings(self.asis, root)
        return run


class Visit:
    """One site in one mode, while it is being measured."""

    def __init__(self, asis: str, wordpress: site.Site, mode: Mode) -> None:
        self.asis, self.site, self.mode = asis, wordpress, mode
        self.port = wordpress.up(None, mode.ini, None)["port"]
        traffic.run(wordpress, math.ceil(WARM_UP_REQUESTS * mode.share), SEED, CLIENTS)
        wordpress.sql(traffic.RESET_SQL)
        self.cookies = traffic.send(self.port, traffic.LOGIN).cookies
        self.tracer = None if mode.flags is None else recording.Tracer(asis, wordpress, mode.flags)
        self.cpu_before = wordpress.fpm.cpu_seconds()
        self.responses: list[traffic.Response] = []
        self.peaks: list[int] = []

    def send(self, requests: list[traffic.Request]) -> None:
        with ThreadPoolExecutor(CLIENTS) as pool:
            self.responses += pool.map(lambda request: traffic.send(self.port, request, self.cookies), requests)
        if problems := [response.problem for response in self.responses if response.problem]:
            raise WorkloadError(f"{self.mode.name}: {problems[0]}")
        master = self.site.fpm.pid()
        workers = Path(f"/proc/{master}/task/{master}/children").read_text().split()
        self.peaks.append(max(peak_bytes(Path(f"/proc/{pid}/status")) for pid in workers))

    def leave(self) -> None:
        if self.tracer:
            self.tracer.leave()

    def result(self) -> Run:
        p50, p99 = (traffic.percentile_ms(self.responses, share) for share in (0.5, 0.99))
        growth = self.peaks[-1] - self.peaks[len(self.peaks) // 2]
        run = Run(self.site.fpm.cpu_seconds() - self.cpu_before, self.peaks[-1], growth, p50, p99)
        if self.tracer:
            run.cpu_seconds += wait(self.tracer.child)
            run.take_recordings(self.asis, self.site.docroot)
        return run


class WordPress:
    """One unit of work is one request. Each mode has its own site, and they take short turns."""

    name, trial_units = "WordPress", 40

    def __init__(self, asis: str, scratch: Path) -> None:
        self.asis, self.scratch = asis, scratch

    def run(self, modes: list[Mode], units: int) -> list[Run]:
        requests, turns = traffic.plan(units, SEED), math.ceil(units / REQUESTS_IN_A_TURN)
        with ExitStack() as sites:
            with ExitStack() as tracers:
                visits = []
                for number, mode in enumerate(modes):
                    wordpress = site.Site(self.scratch / f"wordpress{number}")
                    sites.callback(wordpress.down)
                    visits.append(Visit(self.asis, wordpress, mode))
                    tracers.callback(visits[-1].leave)
                for turn in range(turns):
                    for visit in visits[:: -1 if turn % 2 else 1]:
                        part = visit.mode.part_of(units)
                        visit.send(requests[part * turn // turns : part * (turn + 1) // turns])
            runs = [visit.result() for visit in visits]
        return runs
