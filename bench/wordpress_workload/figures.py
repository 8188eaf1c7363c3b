"""Figures from what `asis generate --json` prints."""

from collections import Counter, defaultdict
from typing import Any

# How many details or files a list names.
EXAMPLES = 10

Figures = dict[str, Any]


def share(part: int, whole: int) -> float:
    return part * 10_000 // whole / 10_000 if whole else 0.0


def function_figures(functions: list[dict[str, Any]]) -> Figures:
    """A function without a test counts under its commonest reason."""
    public = [it for it in functions if all(why["reason"] != "not-public" for why in it["skipped"])]
    details: dict[str, list[str]] = defaultdict(list)
    for function in public:
        if not function["tests"]:
            details[function["skipped"][0]["reason"]].append(function["skipped"][0]["detail"])
    locked = sum(1 for function in public if function["tests"])
    return {
        "public": len(public),
        "with_a_test": locked,
        "share": share(locked, len(public)),
        "remaining": [
            {
                "reason": reason,
                "functions": len(texts),
                "commonest": dict(Counter(text[:120] for text in texts if text).most_common(EXAMPLES)),
            }
            for reason, texts in sorted(details.items(), key=lambda item: -len(item[1]))
        ],
    }
