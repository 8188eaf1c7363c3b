"""A library under its traffic script, and WordPress under FPM."""

import math
import subprocess
import tempfile
from pathlib import Path

from wordpress_workload import recording, site, traffic
from wordpress_workload.process import WorkloadError

from .modes import HERE, Mode, Run, peak_bytes, wait

SEED, CLIENTS, WARM_UP_REQUESTS = 2, 2, 24
SETTINGS = ["opcache.enable_cli=1", "opcache.file_update_protection=0", "pcov.enabled=0"]


class Library:
    """One unit of work is one round of the traffic script."""

    trial_units, can_overlap = 30, True

    def __init__(self, asis: str, name: str, scratch: Path) -> None:
        self.asis, self.name, self.scratch = asis, name, scratch

    def run(self, mode: Mode, units: int) -> Run:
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

    def close(self) -> None:
        """It has no servers."""


class WordPress:
    """One unit of work is one request."""

    name, trial_units, can_overlap = "WordPress", 40, False

    def __init__(self, asis: str, scratch: Path) -> None:
        self.asis, self.site = asis, site.Site(scratch / "wordpress")

    def peak(self) -> int:
        master = self.site.fpm.pid()
        workers = Path(f"/proc/{master}/task/{master}/children").read_text().split()
        return max(peak_bytes(Path(f"/proc/{pid}/status")) for pid in workers)

    def run(self, mode: Mode, units: int) -> Run:
        self.site.up(None, mode.ini, None)
        traffic.run(self.site, math.ceil(WARM_UP_REQUESTS * mode.share), SEED, CLIENTS)
        tracer = None if mode.flags is None else recording.Tracer(self.asis, self.site, mode.flags)
        before, halves, peaks = self.site.fpm.cpu_seconds(), [], []
        try:
            for half in range(2):
                halves.append(traffic.run(self.site, math.ceil(units / 2), SEED + half, CLIENTS))
                peaks.append(self.peak())
        finally:
            if tracer:
                tracer.leave()
        if failures := [failure for half in halves for failure in half["first_failures"]]:
            raise WorkloadError(f"{mode.name}: {failures[0]}")
        p50, p99 = (max(half[name] for half in halves) for name in ("p50_ms", "p99_ms"))
        run = Run(self.site.fpm.cpu_seconds() - before, peaks[1], peaks[1] - peaks[0], p50, p99)
        if tracer:
            run.cpu_seconds += wait(tracer.child)
            run.take_recordings(self.asis, self.site.docroot)
        return run

    def close(self) -> None:
        self.site.down()
