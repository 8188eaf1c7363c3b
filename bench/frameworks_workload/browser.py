"""A visitor who reaches FPM through cgi-fcgi, and keeps cookies and the last form's CSRF token."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlencode

from wordpress_workload.process import CLEAN_ENV

HOST = "staging.example.test"
TOKEN = re.compile(r'name="(_token|_csrf_token)" value="([^"]+)"')


@dataclass(frozen=True)
class Exchange:
    """Without what differs from run to run."""

    request: str
    status: int
    location: str
    body: str

    def kind(self) -> str:
        return re.sub(r"/\d+", "/N", f"{self.request.partition('?')[0]} {self.status} {self.location}")


class Browser:
    def __init__(self, socket: Path, root: Path) -> None:
        self.socket, self.public, self.page = socket, root / "public", "/"
        self.cookies: dict[str, str] = {}
        self.token: dict[str, str] = {}
        self.exchanges: list[Exchange] = []
        self.surprises: list[str] = []
        # Each cookie and token that was handed out, by a name of its own.
        self.secrets: dict[str, str] = {}

    def get(self, target: str, expected: int = 200) -> None:
        self.send("GET", target, "", expected)

    def post(self, target: str, expected: int = 302, **fields: str | int) -> None:
        self.send("POST", target, urlencode({**self.token, **fields}), expected)

    def variables(self, method: str, target: str, form: str) -> dict[str, str]:
        """As nginx would pass them."""
        variables = {
            "GATEWAY_INTERFACE": "CGI/1.1", "SERVER_PROTOCOL": "HTTP/1.1", "SERVER_NAME": HOST, "SERVER_PORT": "80",
            "REMOTE_ADDR": "127.0.0.1", "DOCUMENT_ROOT": str(self.public), "SCRIPT_NAME": "/index.php",
            "SCRIPT_FILENAME": str(self.public / "index.php"), "REQUEST_METHOD": method, "REQUEST_URI": target,
            "QUERY_STRING": target.partition("?")[2], "HTTP_HOST": HOST, "HTTP_ACCEPT": "text/html,*/*;q=0.8",
            "HTTP_USER_AGENT": "Mozilla/5.0", "HTTP_REFERER": f"http://{HOST}{self.page}",
        }
        if method == "POST":
            variables |= {"CONTENT_TYPE": "application/x-www-form-urlencoded", "CONTENT_LENGTH": str(len(form))}
        if self.cookies:
            variables["HTTP_COOKIE"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        return variables

    def remember(self, name: str, secret: str) -> None:
        if secret not in self.secrets.values():
            self.secrets[f"{name} of request {len(self.exchanges) + 1}"] = secret

    def send(self, method: str, target: str, form: str, expected: int) -> None:
        answer = subprocess.run(
            ["cgi-fcgi", "-bind", "-connect", self.socket], env={**CLEAN_ENV, **self.variables(method, target, form)},
            input=form, capture_output=True, text=True, timeout=120, check=False,
        )
        head, _, body = (answer.stdout or "Status: 502").partition("\n\n")
        headers = [(name.lower(), value) for name, _, value in (line.partition(": ") for line in head.splitlines())]
        for cookie in (value for name, value in headers if name == "set-cookie"):
            name, _, value = cookie.partition(";")[0].partition("=")
            if value in ("", "deleted"):
                self.cookies.pop(name, None)
            else:
                self.cookies[name] = value
                self.remember(f"cookie {name}", unquote(value))
        for name, token in TOKEN.findall(body):
            self.token = {name: token}
            self.remember("CSRF token", token)
        status = int(dict(headers).get("status", "200")[:3])
        if method == "GET" and status == 200:
            self.page = target
        if status != expected:
            self.surprises.append(f"{method} {target} answered {status}, not {expected}. {answer.stderr[:600]}")
        location = dict(headers).get("location", "")
        self.exchanges.append(Exchange(f"{method} {target}", status, location, TOKEN.sub("", body)))
