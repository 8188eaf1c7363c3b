"""A locked WordPress in git, whose functions are edited one at a time."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Function:
    name: str
    path: Path
    # Indexes of the lines between its braces.
    body: range


class Checkout:
    def __init__(self, root: Path, out: str) -> None:
        self.root, self.out = root, out
        self.state, self.warm = root / ".asis", root.with_name("warm")
        for arguments in (["init", "--quiet"], ["add", "--all"], ["commit", "--allow-empty", "--message=Locked"]):
            git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", *arguments]
            subprocess.run(git, cwd=root, check=True, stdout=subprocess.DEVNULL)

    def keep_cache(self) -> None:
        shutil.copytree(self.state, self.warm)

    def touched(self, function: Function) -> AbstractContextManager[None]:
        """The edit keeps behaviour, so nothing ends a check early."""
        line = function.path.read_bytes().splitlines(keepends=True)[function.body.start]
        return self.edited(function.path, function.body.start, b"if (false) {}\n" + line)

    @contextmanager
    def edited(self, path: Path, index: int, line: bytes) -> Iterator[None]:
        """Each edit starts from the cache that the check of the unchanged code left."""
        original = path.read_bytes()
        lines = original.splitlines(keepends=True)
        path.write_bytes(b"".join([*lines[:index], line, *lines[index + 1:]]))
        shutil.rmtree(self.state)
        shutil.copytree(self.warm, self.state)
        yield
        path.write_bytes(original)

    def locked_functions(self) -> list[Function]:
        """Those whose closing brace has a line of its own, below the start of their declaration."""
        locked = {it.parent.name for it in (self.root / self.out).glob("observations/**/observations.json")}
        functions = []
        for path in sorted(it for it in self.root.rglob("*.php") if not it.is_relative_to(self.root / self.out)):
            lines, owner = path.read_bytes().splitlines(), ""
            for index, line in enumerate(lines):
                if found := re.match(rb"(?:abstract |final )?class (\w+)", line):
                    owner = f"{found[1].decode()}."
                elif found := re.match(rb"(\s*)(?:\w+ )*function &?(\w+)\(", line):
                    name, closing = (owner if found[1] else "") + found[2].decode(), found[1] + b"}"
                    if name in locked and closing in lines[index:]:
                        end = lines.index(closing, index)
                        opening = next((at for at in range(index, end) if lines[at].endswith(b"{")), end)
                        functions.append(Function(name, path, range(opening + 1, end)))
        return [function for function in functions if function.body]
