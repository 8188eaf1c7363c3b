"""Small faults in a PHP file. They owe nothing to `asis mutate`, and aim at what goes into built-ins."""
import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOKENS = "echo json_encode(array_map(fn ($t) => [$t->getTokenName(), $t->text, $t->pos], PhpToken::tokenize(file_get_contents($argv[1]))));"
SWAPS = {
    "true": "false", "false": "true", "+": "-", "-": "+", "*": "+", "<": "<=", ">": ">=", "===": "!==", "!==": "===",
    "&&": "||", "||": "&&", "|": "&", ".=": "=", "+=": "=", "'w'": "'a'", "'a'": "'w'", "'r+'": "'w+'",
}
STATEMENT = re.compile(r"^ +(?!return|\}|\]|\)|public|private|throw)\S.*;$", re.MULTILINE)


@dataclass(frozen=True)
class Mutant:
    start: int
    end: int
    text: str

    def apply(self, source: str) -> str:
        return source[:self.start] + self.text + source[self.end:]

    def describe(self, source: str) -> str:
        line = source.count("\n", 0, self.start) + 1
        return f"{line}: {source[self.start:self.end].strip()} -> {self.text or 'nothing'}"


def of_tokens(file: Path) -> Iterator[Mutant]:
    tokens = json.loads(subprocess.check_output(["php", "-r", TOKENS, file]))
    for index, (kind, text, start) in enumerate(tokens):
        end = start + len(text)
        if text in SWAPS:
            yield Mutant(start, end, SWAPS[text])
        elif kind == "T_CONSTANT_ENCAPSED_STRING":
            yield Mutant(end - 1, end, "x" + text[-1]) if len(text) == 2 else Mutant(start, end, f"{text[:-1]}x{text[-1]}")
        elif kind == "T_LNUMBER":
            yield Mutant(start, end, f"({text} + 1)")
        elif kind == "T_STRING" and re.fullmatch(r"[A-Z][A-Z0-9_]+", text) and tokens[index + 1][1] not in ("::", "(", " "):
            yield Mutant(tokens[index - 2][2] if tokens[index - 1][1] == "::" else start, end, "0")


def of(file: Path) -> list[Mutant]:
    """The file is ASCII, with one statement to a line."""
    removals = [Mutant(found.start(), found.end(), "") for found in STATEMENT.finditer(file.read_text("ascii"))]
    return [*of_tokens(file), *removals]
