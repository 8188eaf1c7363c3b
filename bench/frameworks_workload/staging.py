"""An application on its staging server: deployed, served by FPM and worked, with or without asis watching."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from wordpress_workload.process import Server, WorkloadError, run, wait_for
from wordpress_workload.site import find_fpm

from .application import PASSWORD, Application
from .browser import Browser

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# So that the result does not depend on whether this machine has these extensions.
SETTINGS = ["-dapc.enabled=0", "-dpcov.enabled=0"]


def git(root: Path, *words: str) -> str:
    return run(["git", "-C", str(root), "-c", "user.name=trial", "-c", "user.email=trial@example.test", *words])


def commit(root: Path, message: str) -> None:
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message", message)


class Staging:
    """Without `asis`, nothing is recorded."""

    def __init__(self, application: Application, root: Path, logs: Path, asis: Path | None) -> None:
        self.application, self.root, self.logs, self.asis = application, root, logs, asis
        self.settings = list(SETTINGS)
        if asis:
            self.settings.append("-dextension=" + subprocess.check_output([asis, "ext", "path"], text=True).strip())

    def check_out(self) -> None:
        shutil.copytree(EXAMPLES / self.application.example, self.root)
        git(self.root, "init", "--quiet")
        commit(self.root, "The application")
        git(self.root, "clean", "-dfxq")
        subprocess.run([EXAMPLES / "debian-vendor"], cwd=self.root, check=True)

    def console(self) -> list[str]:
        return [shutil.which("php") or "php", *self.settings, str(self.root / self.application.console)]

    def deploy(self) -> None:
        """From no caches, and with a new database."""
        git(self.root, "clean", "-dfxq", "--exclude=/vendor")
        self.application.configure(self.root, "staging")
        run(["env", f"SEED_PASSWORD={PASSWORD}", str(self.root / "setup")])
        for step in self.application.deploy:
            run([*self.console(), *step])

    def query(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.root / self.application.database, 30, isolation_level=None)) as database:
            return database.execute(sql).fetchall()

    def rows(self) -> str:
        """All but the hashes and times of day."""
        tables = self.query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return re.sub(r"\$2y\$[^']+|\d\d:\d\d:\d\d", "", str([self.query(f"SELECT * FROM {it}") for it, in tables]))

    def attaching(self, server: Server) -> list[str]:
        return [str(self.asis), "attach", "--pid", str(server.pid())]

    @contextmanager
    def watched(self, server: Server) -> Iterator[None]:
        if not self.asis:
            yield
            return
        log = server.log.with_suffix(".attach.log")
        with log.open("w") as said:
            command = self.attaching(server)
            tracer = subprocess.Popen(command, cwd=self.root, stdin=subprocess.DEVNULL, stdout=said, stderr=said)
        try:
            # Its first line comes once it is recording.
            wait_for(lambda: log.stat().st_size > 0 or tracer.poll() is not None, 60)
            yield
        finally:
            tracer.send_signal(signal.SIGINT)
            tracer.wait()
        if tracer.returncode != 0:
            raise WorkloadError(f"asis attach exited {tracer.returncode}:\n{log.read_text()}")

    @contextmanager
    def fpm(self) -> Iterator[tuple[Server, Path]]:
        """The server, and its socket."""
        fpm = Server(self.logs / "fpm.process", self.logs / "fpm.log")
        # A socket's path must be short.
        with tempfile.TemporaryDirectory() as folder:
            socket, pool = Path(folder, "fpm.sock"), Path(folder, "fpm.conf")
            pool.write_text(
                f"[global]\nerror_log = {fpm.log}\n[www]\nlisten = {socket}\npm = static\npm.max_children = 2\n"
                + ("user = root\n" if os.geteuid() == 0 else "")
            )
            try:
                fpm.start([find_fpm(None), "--nodaemonize", "-R", "-y", str(pool), *self.settings], socket.exists)
                yield fpm, socket
            finally:
                fpm.stop()

    def serve(self, visits: int) -> Browser:
        with self.fpm() as (fpm, socket), self.watched(fpm):
            browser = Browser(socket, self.root)
            for visit in self.application.visits[:visits]:
                visit(browser)
        return browser

    def work_off_queue(self) -> None:
        """The jobs are held back until the worker is running, and watched."""
        if self.application.worker is None:
            return
        worker = Server(self.logs / "worker.process", self.logs / "worker.log")

        def is_polling() -> bool:
            with suppress(FileNotFoundError):
                opened = [it.readlink() for it in Path(f"/proc/{worker.pid()}/fd").iterdir()]
                return self.root / self.application.database in opened
            return False

        self.query("UPDATE jobs SET available_at = available_at + 86400")
        try:
            worker.start([*self.console(), *self.application.worker], is_polling)
            with self.watched(worker):
                self.query("UPDATE jobs SET available_at = available_at - 86400")
                if not wait_for(lambda: not self.query("SELECT id FROM jobs"), 60):
                    raise WorkloadError(f"jobs are left in the queue; see {worker.log}")
        finally:
            worker.stop()
        if self.query("SELECT count(*) FROM outbox") == [(0,)]:
            raise WorkloadError(f"no job has run to its end; see {worker.log}")

    def run_command(self) -> str:
        command = ["php", *SETTINGS, self.application.console, *self.application.command]
        with (self.logs / "command.log").open("w") as said:
            recorder = [str(self.asis), "record", "--"] if self.asis else []
            return subprocess.check_output([*recorder, *command], cwd=self.root, stderr=said, text=True)
