"""Debian's DokuWiki at its real paths, under an FPM and an nginx of its own."""

import hashlib
import re
from pathlib import Path

from wordpress_workload.process import Server, WorkloadError, run
from wordpress_workload.site import HOST, free_port

CODE, CONFIGURATION, STATE = Path("/usr/share/dokuwiki"), Path("/etc/dokuwiki"), Path("/var/lib/dokuwiki")

# Fixed and distinctive, so that the suite can be searched for leaks.
ADMIN_PASSWORD = "canary-admin-password-5Tn"
EDITOR_PASSWORD = "canary-editor-password-8Rb"

# The wiki looks nothing up, and PHP could not if it tried.
OFFLINE_SETTINGS = "$conf['updatecheck'] = 0;\n$conf['dnslookups'] = 0;\n"
OFFLINE_INI = (
    "allow_url_fopen=0", "sendmail_path=/bin/true",
    "disable_functions=fsockopen,pfsockopen,stream_socket_client,curl_exec,gethostbyname,gethostbyaddr",
)


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port(0)
        self.fpm, self.nginx = (
            Server(folder / f"run/{name}.process", folder / f"log/{name}.log") for name in ("fpm", "nginx")
        )

    def mount_copies(self) -> None:
        """Puts copies over all that the trial writes to. Only for a mount namespace of our own."""
        if not CODE.is_dir():
            raise WorkloadError("DokuWiki is not installed; run `scripts/setup dokuwiki`")
        extensions = Path(run(["php-config", "--extension-dir"]).strip())
        for original in (CODE, CONFIGURATION, STATE, Path("/etc/php"), Path("/var/lib/php"), extensions):
            copy = self.folder / "copies" / original.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            run(["cp", "-a", str(original), str(copy)])
            run(["mount", "--bind", str(copy), str(original)])

    def configure(self) -> None:
        with (CONFIGURATION / "local.php").open("a") as settings:
            settings.write(OFFLINE_SETTINGS)
        # The page would fetch a feed from another site.
        syntax = STATE / "data/pages/wiki/syntax.txt"
        syntax.write_bytes(re.sub(rb"\{\{rss>.*?\}\}", b"", syntax.read_bytes()))
        # As Debian's installer does, with MD5.
        digest = hashlib.md5(ADMIN_PASSWORD.encode()).hexdigest()
        (CONFIGURATION / "users.auth.php").write_text(f"admin:{digest}:Admin:admin@example.test:admin,user\n")
        for name in ("run", "log"):
            (self.folder / name).mkdir()
        templates = Path(__file__).parent.parent / "wordpress_workload/templates"
        for name in ("fpm.conf", "nginx.conf"):
            text = (templates / name).read_text().replace("[wordpress]", "[dokuwiki]")
            for key, value in {"ROOT": self.folder, "HOST": HOST, "PORT": self.port}.items():
                text = text.replace(f"@{key}@", str(value))
            (self.folder / name).write_text(text.replace(f"{self.folder}/docroot", str(CODE)))

    def up(self, fpm: str) -> None:
        """FPM reads the system's ini files, as the packaged service would."""
        settings = [f"-d{line}" for line in (*OFFLINE_INI, "pcov.enabled=0")]
        self.fpm.start(
            [fpm, "--nodaemonize", "-y", f"{self.folder}/fpm.conf", *settings],
            (self.folder / "run/fpm.sock").exists,
        )
        self.nginx.start(
            ["nginx", "-e", "stderr", "-c", f"{self.folder}/nginx.conf"], (self.folder / "run/nginx.pid").exists
        )

    def down(self) -> None:
        self.nginx.stop()
        self.fpm.stop()
