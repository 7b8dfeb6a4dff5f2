"""The API of `kernvet rules`, for those who write rules. It gives text to print."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kernvet.engine.api import Paths
from kernvet.engine.project import OptionKeywords, Options, PathLike, as_list, locate

if TYPE_CHECKING:
    from kernvet.engine.commands.rules.samples import Outcome


def listing(format_: str = "text", **options: Unpack[OptionKeywords]) -> str:
    """The rules that apply in the working folder, as `text` or `json`."""
    from kernvet.engine.commands.rules.listing import list_rules

    return list_rules(locate(Path(), Options(**options)), format_)


def show(name: str, *, sql: bool = False, **options: Unpack[OptionKeywords]) -> str:
    """A rule, definition or mapping, with all that it uses."""
    from kernvet.engine.commands.rules import listing

    return listing.show(locate(Path(), Options(**options)), name, sql)


def check(**options: Unpack[OptionKeywords]) -> str:
    """Raise all mistakes of the rules file. It reads no kernel."""
    from kernvet.engine.commands.rules.listing import check_summary

    return check_summary(locate(Path(), Options(**options)))


def test(
    paths: Paths, *, select: Collection[str] = (), **options: Unpack[OptionKeywords]
) -> "Outcome":
    """Compare findings with the samples' `kernvet-expect` comments."""
    from kernvet.engine.commands.rules.samples import run_samples

    return run_samples(locate(paths, Options(**options)), as_list(select))


def explain(
    rule: str, place: str, paths: Sequence[PathLike] = (), **options: Unpack[OptionKeywords]
) -> str:
    """The rows that a rule considers at `FILE[:LINE]`, and the value of each clause."""
    from kernvet.engine.commands.rules import explanation

    return explanation.explain(rule, place, [*map(Path, as_list(paths))], Options(**options))


def schema() -> str:
    """A JSON Schema of rules files, for editors."""
    from kernvet.engine.commands.rules.json_schema import rules_schema

    return rules_schema()
