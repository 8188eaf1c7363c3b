"""The lines of a project that any number of PHP processes reach, by pcov."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

Lines = dict[str, set[int]]


class Collector:
    def __init__(self, project: Path, folder: Path) -> None:
        """Makes `folder`, for PHP to write in."""
        self.project, self.folder = project, folder
        folder.mkdir()
        # FPM's user may have no way into this repository.
        script = shutil.copyfile(Path(__file__).with_suffix(".php"), folder / "lines")
        self.ini = [
            "pcov.enabled=1", f'pcov.directory="{project}/"', f'pcov.exclude="~^{project}/tests/~"',
            "opcache.enable=0", f'auto_prepend_file="{script}"', f'lines.folder="{folder}"',
        ]

    def read(self) -> tuple[int, Lines]:
        """How many processes or requests reported, and their lines by path within the project."""
        reports = 0
        reached: Lines = defaultdict(set)
        for path in self.folder.glob("*.jsonl"):
            with path.open() as file:
                for report in file:
                    reports += 1
                    for name, lines in json.loads(report).items():
                        reached[name.removeprefix(f"{self.project}/")].update(lines)
        return reports, reached
