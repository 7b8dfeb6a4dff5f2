"""Chooses among files by where they lie."""

from collections.abc import Iterable


def nearest(origin: str, paths: Iterable[str]) -> list[str]:
    """Those that share the most folders with `origin`, and of these the least deep."""
    folders = origin.split("/")[:-1]

    def distance(path: str) -> tuple[int, int]:
        parts = path.split("/")[:-1]
        pairs = enumerate(zip(folders, parts, strict=False))
        shared = next((i for i, (a, b) in pairs if a != b), min(len(folders), len(parts)))
        return -shared, len(parts)

    distances = {path: distance(path) for path in paths}
    least = min(distances.values(), default=None)
    return sorted(path for path, each in distances.items() if each == least)
