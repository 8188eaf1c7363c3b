"""The ways to run a workload, and what one run measures."""

import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
XDEBUG = HERE.parent.parent / ".tools/xdebug.so"


@dataclass(frozen=True)
class Mode:
    name: str
    ini: list[str] = field(default_factory=list)
    # What records, if anything does, and its flags for `record` or `attach`.
    asis: str | None = None
    flags: list[str] = field(default_factory=list)
    # It does this share of the work, and its CPU time is scaled up.
    share: float = 1.0

    def part_of(self, units: int) -> int:
        return math.ceil(units * self.share)


@dataclass
class Run:
    cpu_seconds: float
    peak_bytes: int
    # How much the peak rose in the second half of the run.
    growth_bytes: int | None = None
    p50_ms: float | None = None
    p99_ms: float | None = None
    stored_bytes: int = 0
    losses: dict[str, int] = field(default_factory=dict)

    def take_recordings(self, asis: str, project: Path) -> None:
        listing = json.loads(subprocess.check_output([asis, "list", "--json"], cwd=project))
        self.losses = {loss["kind"]: loss["count"] for loss in listing["losses"]}
        self.take_files(project / ".asis/recordings")

    def take_files(self, folder: Path) -> None:
        self.stored_bytes += sum(path.stat().st_size for path in folder.iterdir())
        for path in folder.iterdir():
            path.unlink()


def wait(child: "subprocess.Popen[str]") -> float:
    """Returns the CPU seconds of a process and of its children."""
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return float(usage.ru_utime + usage.ru_stime)


def peak_bytes(status: Path) -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0])


def loading(asis: str) -> list[str]:
    return ["extension=" + subprocess.check_output([asis, "ext", "path"], text=True).strip()]


def all_modes(asis: str, other: str | None, is_brief: bool, scratch: Path) -> list[Mode]:
    floor, traces = scratch / "floor.so", scratch / "traces"
    includes = subprocess.check_output(["php-config", "--includes"], text=True).split()
    subprocess.check_call(["cc", "-O2", "-shared", "-fPIC", *includes, str(HERE / "floor.c"), "-o", str(floor)])
    traces.mkdir()
    shutil.chown(traces, "www-data")
    trace = [
        f"zend_extension={XDEBUG}", "xdebug.mode=trace", "xdebug.start_with_request=yes",
        f"xdebug.output_dir={traces}", "xdebug.trace_output_name=%u", "xdebug.trace_format=1",
        "xdebug.collect_return=1", "xdebug.var_display_max_depth=3", "xdebug.use_compression=0",
    ]
    modes = [
        Mode("untraced"),
        Mode("declining observer", [f"extension={floor}"]),
        Mode("recording", loading(asis), asis),
        *([Mode(f"recording with {Path(other).name}", loading(other), other)] if other else []),
    ]
    return modes if is_brief else [
        *modes,
        Mode("asleep", loading(asis)),
        Mode("recording, `--overhead 5`", loading(asis), asis, ["--overhead", "5"]),
        Mode("Xdebug's trace", trace, share=0.02),
    ]
