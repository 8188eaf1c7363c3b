"""Attach asis to a site, and search what it stored for the site's secrets."""

import base64
import json
import signal
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from . import site, traffic
from .process import Server, WorkloadError


class Tracer:
    """`asis attach`, from the moment that it is recording."""

    def __init__(self, asis: str, fpm: Server, root: Path, flags: Sequence[str] = ()) -> None:
        self.child = subprocess.Popen(
            [asis, "attach", "--json", *flags, "--pid", str(fpm.pid())],
            cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        )
        assert self.child.stderr
        self.said = self.child.stderr
        if not (line := self.said.readline()).startswith("Recording"):
            raise WorkloadError(f"asis did not attach: {line}")

    def leave(self) -> None:
        """Returns once it has let go of FPM. It goes on to write its recording."""
        self.child.send_signal(signal.SIGINT)
        next((line for line in self.said if line.startswith("Left")), None)

    def summary(self) -> dict[str, Any]:
        printed, said = self.child.communicate()
        if self.child.returncode != 0:
            raise WorkloadError(f"asis exited {self.child.returncode}: {said}")
        summary = json.loads(printed)
        summary["losses"] = {loss["kind"]: loss["count"] for loss in summary["losses"]}
        path = summary.pop("recording")
        return {**summary, "bytes": Path(path).stat().st_size if path else 0}


def start_asleep(asis: str, wordpress: site.Site, fpm: str) -> dict[str, str]:
    """Starts the site with the extension loaded, and returns its canaries."""
    extension = subprocess.check_output([asis, "ext", "path", "--php", fpm], text=True).strip()
    return dict(wordpress.up(fpm, [f"extension={extension}"], None)["canaries"])


def one_attach(asis: str, wordpress: site.Site, requests: int, seed: int) -> dict[str, Any]:
    tracer = Tracer(asis, wordpress.fpm, wordpress.docroot)
    try:
        report = traffic.run(wordpress, requests, seed, 2)
    finally:
        tracer.leave()
    return {"traffic": report, "recording": tracer.summary()}


def spellings(canary: str) -> list[bytes]:
    """As it is, in hex, and in base64 at each alignment. URLs and JSON leave it unchanged."""
    plain = canary.encode()
    return [plain, plain.hex().encode()] + [
        base64.b64encode(b"\0" * shift + plain)[4:-4] for shift in range(3)
    ]


def search(contents: Iterable[bytes], canaries: dict[str, str]) -> dict[str, Any]:
    searched, found = 0, set()
    for content in contents:
        searched += len(content)
        found |= {name for name, text in canaries.items() if any(it in content for it in spellings(text))}
    return {"bytes_searched": searched, "canaries_found": sorted(found)}


def search_recordings(project: Path, canaries: dict[str, str]) -> dict[str, Any]:
    """As they lie on disk, which is all that someone without the key has."""
    return search_folder(project / ".asis/recordings", canaries)


def search_folder(folder: Path, canaries: dict[str, str]) -> dict[str, Any]:
    return search((path.read_bytes() for path in folder.rglob("*") if path.is_file()), canaries)
