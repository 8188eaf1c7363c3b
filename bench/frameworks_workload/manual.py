"""A staging server that is recorded by the very commands of the framework's page in the manual."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from wordpress_workload.process import Server, WorkloadError

from .application import Application
from .staging import EXAMPLES, Staging


class ManualStaging(Staging):
    """`sudo` only runs its command here, and `pgrep` sees only the server that the trial has started."""

    def __init__(self, application: Application, root: Path, logs: Path, asis: Path) -> None:
        super().__init__(application, root, logs, asis)
        self.page = EXAMPLES.parent / "docs" / f"{application.example.partition('-')[0]}.md"
        blocks = re.findall(r"^```sh\n(.*?)^```", self.page.read_text(), re.MULTILINE | re.DOTALL)
        self.lines: list[str] = "".join(blocks).splitlines()
        self.programs = logs / "bin"
        self.programs.mkdir(exist_ok=True)
        bodies = {
            "asis": shlex.quote(str(asis)),
            "sudo": "",
            "pgrep": f'{shutil.which("pgrep")} --session "$SERVER"',
        }
        for name, body in bodies.items():
            (self.programs / name).write_text(f'#!/bin/sh\nexec {body} "$@"\n')
            (self.programs / name).chmod(0o755)

    def next_line(self, command: str, server: Server | None = None) -> list[str]:
        if not self.lines or f"asis {command}" not in self.lines[0]:
            raise WorkloadError(f"{self.page} no longer has `asis {command}` where this trial runs it")
        settings = [f"PATH={self.programs}:{os.environ['PATH']}", f"SERVER={server.pid() if server else ''}"]
        return ["env", *settings, "sh", "-c", f"exec {self.lines.pop(0)}"]

    def type_in(self, command: str) -> str:
        with (self.logs / f"manual-{command}.log").open("w") as said:
            return subprocess.check_output(self.next_line(command), cwd=self.root, stderr=said, text=True)

    def attaching(self, server: Server) -> list[str]:
        return self.next_line("attach", server)

    def follow(self) -> None:
        self.type_in("init")
        self.serve(1)
        self.work_off_queue()
        self.type_in("record")
        if self.lines:
            raise WorkloadError(f"{self.page} has a command that this trial does not run: {self.lines[0]}")
