"""Runs a program for real in a scratch folder, and notes all that it did there."""
import hashlib
import os
import shutil
import socketserver
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing
from pathlib import Path

SECONDS = 10
REPLY = b'HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: 22\r\n\r\n{"rate":7,"unit":"kg"}'


class Listener(socketserver.StreamRequestHandler):
    """Takes HTTP, or any other lines up to an empty one."""

    timeout = 1

    def handle(self) -> None:
        assert isinstance(self.server, Server)
        heard, length = b"", 0
        try:
            while (line := self.rfile.readline()).strip():
                heard += line
                length = int(line[15:]) if line.lower().startswith(b"content-length:") else length
            heard += self.rfile.read(length)
        except (OSError, ValueError):
            heard += b"(cut)"
        self.server.heard.append(heard)
        self.wfile.write(REPLY)


class Server(socketserver.TCPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Listener)
        self.heard: list[bytes] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """A mutant may hang up at any point."""


def content(path: Path) -> object:
    """Without the bytes that differ from run to run."""
    if path.is_symlink():
        return os.readlink(path)
    if path.is_dir():
        return None
    if path.read_bytes().startswith(b"SQLite format"):
        with closing(sqlite3.connect(path)) as database:
            return list(database.iterdump())
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return archive.comment, [(it.filename, it.compress_type, it.CRC) for it in archive.infolist()]
    return hashlib.sha256(path.read_bytes()).hexdigest()


class World:
    def __init__(self, project: Path, server: Server) -> None:
        self.project, self.server, self.work = project, server, project / "work"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(project / "home"), "SHOP_REGION": "north"}
        settings = {"open_basedir": project, "sendmail_path": "cat >>mail.txt", "display_errors": "stdout", "memory_limit": "64M", "apc.enable_cli": 1}
        self.command = ["php", *(f"-d{name}={value}" for name, value in settings.items()), "run.php", f"127.0.0.1:{server.server_address[1]}"]

    def reset(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        (self.work / "stock.csv").write_text("tea,3,250\nrice,10,120\noil,0,799\n")
        self.server.heard.clear()

    def run(self) -> object:
        self.reset()
        try:
            ran = subprocess.run(self.command, cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return "endless"
        files = {str(it): (it.lstat().st_mode, content(it)) for it in self.work.rglob("*")}
        return ran.returncode, ran.stdout, ran.stderr, files, list(self.server.heard)
