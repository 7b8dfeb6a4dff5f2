"""Lists the kernels with their argument metadata, which the `arg_*` definitions derive."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kernvet.engine.commands.audit.reporting import NOT_WHOLLY_READ
from kernvet.engine.ir.signature import (
    ARGUMENT_LISTS,
    SIZE_LISTS,
    TYPE_HINT,
    Entry,
    Passing,
    Signature,
)
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.reports.summary import counted
from kernvet.engine.workspace.session import Request, Session, load_plans, open_session

_EACH = "for k in kernels if k.has_body or k.metadata"
_HEADS = f"(k, k.name, k.file.path, k.line, k.file.variant, k.module.language_version) {_EACH}"
_PARAMS = f"""
    (k, "struct" if p.by_value else p.type.kind, p.type.element.size if p.by_value else p.type.size,
     {", ".join(f"arg_{key}(p)" for key in ARGUMENT_LISTS)}) {_EACH} for p in k.params
"""
_REQUIRED_SIZES = f"(k, size) {_EACH} for size in k.work_group_size"
_KEYS = f"(k, key) {_EACH} for key in k.metadata"
_ENTRIES = f"(k, key, entry) {_EACH} for key in k.metadata for entry in k.metadata[key]"
_QUERIES = _HEADS, _PARAMS, _REQUIRED_SIZES, _KEYS, _ENTRIES
_WITH_STAND_INS = '{p.file.origin.path for p in problems if p.cause == "assumed-setting"}'


def list_kernels(project: Project) -> list[Signature]:
    request = Request(queries=[*_QUERIES, NOT_WHOLLY_READ, _WITH_STAND_INS])
    with open_session(project, load_plans(project), request) as session:
        # A header's kernel is read with each file that includes it.
        distinct = {repr(signature): signature for signature in _signatures(session)}
        in_part = [*session.query(NOT_WHOLLY_READ), *session.query(_WITH_STAND_INS)]
        if partial_files := len({path for path, *_ in in_part}):
            project.notify(
                f"warning: {counted(partial_files, 'file')} could not be read in full, so kernels"
                " or types may be missing; `kernvet audit` says why"
            )
    return sorted(distinct.values(), key=lambda k: (k.path, k.line or 0))


def _signatures(session: Session) -> Iterator[Signature]:
    heads, params, sizes, keys, entries = (_by_kernel(session, query) for query in _QUERIES)
    for kernel, [(name, path, line, variant, version)] in heads.items():
        rows, required = params[kernel], [size for [size] in sizes[kernel]]
        declared: dict[str, list[Entry]] = {key: [] for [key] in keys[kernel]}
        for key, text in entries[kernel]:
            declared[key].append(_declared(key, text))
        metadata = {key: declared[key] for key in (*SIZE_LISTS, TYPE_HINT) if key in declared}
        yield Signature(
            *(name, shown_path(session.project.root / path), line, variant),
            _argument_lists([row[2:] for row in rows], declared),
            ({"reqd_work_group_size": required} if required else {}) | metadata,
            (version // 100, version % 100 // 10) if version else None,
            [Passing(*row[:2]) for row in rows],
        )


def _by_kernel(session: Session, query: str) -> dict[int, list[list[Any]]]:
    """The rows of a query whose first column is a kernel. An unknown value becomes `None`."""
    rows = defaultdict(list)
    for kernel, *values in session.query(query):
        rows[kernel].append([value if isinstance(value, int | str) else None for value in values])
    return rows


def _declared(key: str, text: str | None) -> Entry:
    """Rules see every entry as text."""
    is_number = key in ("addr_space", *SIZE_LISTS) and text and text.removeprefix("-").isdecimal()
    return int(text) if text and is_number else text


def _argument_lists(
    derived: Sequence[Sequence[Entry]], declared: Mapping[str, list[Entry]]
) -> dict[str, list[Entry]]:
    lists = {key: [row[column] for row in derived] for column, key in enumerate(ARGUMENT_LISTS)}
    # Where a compiler wrote the lists and left out the names, those of the IR are not the source's.
    has_names = any(lists["name"]) and "addr_space" not in declared
    lists["name"] = [name or "" for name in lists["name"]] if has_names else []
    return lists | {key: declared[key] for key in ARGUMENT_LISTS if key in declared}
