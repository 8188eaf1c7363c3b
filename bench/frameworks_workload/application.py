"""What a trial must know of an application."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wordpress_workload.process import WorkloadError

from .browser import Browser

# Both examples seed these two. The passwords are fixed and distinctive, so that the suite can be searched for them.
IMKE, TOMAS = "imke.varnhagen@letters.test", "t.okonkwo@parcels.test"
PASSWORD, MISTYPED = "q7Rv2mXk9TbW4zLp", "h3Nd8sYc5GfJ1wKe"


@dataclass(frozen=True)
class Change:
    """Without `old`, the file is new."""

    file: str
    old: str | None
    new: str


Edits = dict[str, Sequence[Change]]


@contextmanager
def edited(root: Path, changes: Sequence[Change]) -> Iterator[None]:
    originals = {root / it.file: None if it.old is None else (root / it.file).read_text() for it in changes}
    try:
        for change in changes:
            path, text = root / change.file, change.new
            if change.old is not None:
                if path.read_text().count(change.old) != 1:
                    raise WorkloadError(f"{change.file} does not have {change.old!r} exactly once")
                text = path.read_text().replace(change.old, change.new)
            path.write_text(text)
        yield
    finally:
        for path, original in originals.items():
            if original is None:
                path.unlink(missing_ok=True)
            else:
                path.write_text(original)


@dataclass(frozen=True)
class Application:
    example: str
    database: str
    users_table: str
    # The ignored file with a machine's settings, and its secret and other lines for "staging" or "laptop".
    dotenv: str
    secrets: Callable[[str], dict[str, str]]
    settings: dict[str, dict[str, str]]
    # The console's script, and its arguments for each step.
    console: str
    deploy: Sequence[Sequence[str]]
    command: Sequence[str]
    worker: Sequence[str] | None
    # The short form sends only the first, and tries only the first two bugs and the last harmless edit.
    visits: Sequence[Callable[[Browser], None]]
    bugs: Edits
    job_bugs: Edits
    harmless: Edits

    def configure(self, root: Path, machine: str) -> None:
        lines = {**self.settings[machine], **self.secrets(machine)}
        (root / self.dotenv).write_text("".join(f"{name}={value}\n" for name, value in lines.items()))
