"""The rule language in plain Python, over the stored rows. It shares no code with the compiler."""

import ast
import operator
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from kernvet.engine.rules.answers import UNDECIDED as UNKNOWN
from kernvet.engine.store.driver import quoted
from kernvet.schema import UNKNOWN as STORED_UNKNOWN
from kernvet.schema.catalog import COLLECTIONS, ROWS
from kernvet.schema.tables import tables_of

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: float(a) / float(b),
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
}
PLAIN_FUNCTIONS = {
    "abs": abs,
    "int": int,
    "matches": lambda text, pattern: bool(re.search(pattern, text)),
    "sub": lambda text, pattern, new: re.sub(pattern, new, text),
}


@dataclass(frozen=True)
class Row:
    kind: str
    id: int


class Items(list):
    """A computed list: pairs of an item, and whether it is undecided."""


def attempt(function, *args):
    if any(arg is UNKNOWN for arg in args):
        return UNKNOWN
    try:
        return function(*args)
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError):
        return UNKNOWN


def in_range(value):
    return UNKNOWN if type(value) is int and abs(value) >= 9e18 else value


def negated(truth):
    return attempt(operator.not_, truth)


def some(truths):
    truths = list(truths)
    return True if True in truths else UNKNOWN if UNKNOWN in truths else False


def every(truths):
    return negated(some(map(negated, truths)))


def items(value):
    if isinstance(value, Items):
        return value
    return [(UNKNOWN, True)] if value is UNKNOWN else [(item, False) for item in value or ()]


def exists(pairs, test):
    return some(every([UNKNOWN if undecided else True, test(item)]) for item, undecided in pairs)


def truth(value):
    return exists(value, lambda _: True) if isinstance(value, Items) else attempt(bool, value)


def fold(function, pairs):
    if any(undecided or item is UNKNOWN for item, undecided in pairs):
        return UNKNOWN
    return attempt(function, [item for item, _ in pairs])


class Reference:
    def __init__(self, session):
        def rows_of(table):
            names = table.column_names
            rows = session.driver.run(f"SELECT {quoted(names)} FROM {table.name}")
            return [dict(zip(names, row, strict=True)) for row in rows]

        self.ruleset = session.ruleset
        self.ranks = {id_: rank for id_, rank, _ in session.snapshot.files(session.unit_ids)}
        self.tables = {t.name: rows_of(t) for t in tables_of("unit", "on demand", "shared")}
        self.index, self.field = cache(self.index), cache(self.field)
        calls = [(self.field(c, "caller"), self.field(c, "callee")) for c in self.all_rows("call")]
        self.tables["call_edges"] = [
            {"caller_id": a.id, "callee_id": b.id} for a, b in set(calls) if a and b
        ]

    def index(self, table, column):
        found = defaultdict(list)
        for row in self.tables[table]:
            found[row[column]].append(row)
        return found

    def stored(self, row):
        return self.index(ROWS[row.kind].table, "id")[row.id][0]

    def order(self, value):
        """Rows go by their files; absent and unknown values come last."""
        if isinstance(value, Row):
            return 0, self.ranks.get(self.stored(value).get("file_id"), 0), value.id
        return (1,) if value is None or value is UNKNOWN else (0, value)

    def all_rows(self, kind):
        found = [row for row in self.tables[ROWS[kind].table] if row["file_id"] in self.ranks]
        return sorted((Row(kind, row["id"]) for row in found), key=self.order)

    def field(self, row, name):
        if row is None or row is UNKNOWN:
            return row
        if name == "cycle":
            reached = self.field(row, "reachable")
            cycle = [f for f in reached if row in self.field(f, "reachable")]
            return cycle if len(cycle) > 1 or row in self.field(row, "callees") else None
        field = ROWS[row.kind].fields[name]
        if field.definition:
            value = self.apply(field.definition, [row])
            return truth(value) if field.type.base == "bool" else value
        return self.decoded(self.stored(row)[field.column or name], field.type)

    def decoded(self, value, type_):
        if value is None:
            return None
        if type_.uncertain and value == STORED_UNKNOWN:
            return UNKNOWN
        if type_.listing:
            return self.listed(value, type_.listing, type_.item)
        return (
            Row(type_.row, value) if type_.row else bool(value) if type_.base == "bool" else value
        )

    def listed(self, owner, listing, item):
        owned = self.index(listing.table, listing.owner)
        if listing.closure:
            ids = [owner]
            for id_ in ids:
                edges = [e for e in owned[id_] if not listing.only or e[listing.only]]
                ids += {edge[listing.value] for edge in edges} - set(ids)
            values = [self.decoded(id_, item) for id_ in sorted(ids)]
        else:
            rows = sorted(owned[owner], key=lambda row: row[listing.order])
            values = [self.decoded(row[listing.value], item) for row in rows]
            if listing.key:
                return dict(zip([row[listing.key] for row in rows], values, strict=True))
        return sorted(values, key=self.order) if listing.table == "call_edges" else values

    def shown(self, value):
        while isinstance(value, Row):
            value = self.field(value, ROWS[value.kind].shown_as)
        return value

    def apply(self, name, args):
        definition = self.ruleset.definitions[name]
        return self.evaluate(definition.body.value, dict(zip(definition.params, args, strict=True)))

    def evaluate(self, text, scope):
        return self.value(parsed(text), scope)

    def test(self, tree, scope):
        if isinstance(tree, ast.BoolOp):
            combine = some if isinstance(tree.op, ast.Or) else every
            return combine(self.test(operand, scope) for operand in tree.values)
        return truth(self.value(tree, scope))

    def value(self, tree, scope):
        def of(part):
            return part and self.value(part, scope)

        match tree:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in scope:
                return scope[name]
            case ast.Name("kernels"):
                return [f for f in self.all_rows("function") if self.field(f, "is_kernel")]
            case ast.Name(name) if name in COLLECTIONS:
                return self.all_rows(COLLECTIONS[name].row)
            case ast.Name(name):
                return self.ruleset.mappings[name]
            case ast.Attribute(base, name):
                return self.field(of(base), name)
            case ast.Subscript(base, ast.Slice(start, stop)):
                return attempt(lambda text, a, b: text[a:b], of(base), of(start), of(stop))
            case ast.Subscript(base, key):
                return attempt(looked_up, of(base), of(key))
            case ast.List(parts):
                return [of(part) for part in parts]
            case ast.UnaryOp(ast.Not(), operand):
                return negated(self.test(operand, scope))
            case ast.UnaryOp(ast.USub(), ast.Constant(value)):
                return -value
            case ast.UnaryOp(ast.USub(), operand):
                return in_range(attempt(operator.neg, of(operand)))
            case ast.BinOp(left, op, right):
                a, b = of(left), of(right)
                if isinstance(a, Items):
                    return self.distinct(without(a, b))
                result = attempt(OPERATORS[type(op)], a, b)
                return in_range(result) if isinstance(op, ast.Add | ast.Sub | ast.Mult) else result
            case ast.Compare(left, ops, rights):
                values = [of(part) for part in (left, *rights)]
                return every(map(compared, values, ops, values[1:], rights))
            case ast.BoolOp(op, operands):
                return junction(isinstance(op, ast.Or), [of(part) for part in operands])
            case ast.IfExp(test, then, otherwise):
                holds = self.test(test, scope)
                return UNKNOWN if holds is UNKNOWN else of(then if holds else otherwise)
            case ast.GeneratorExp(element, loops) | ast.ListComp(element, loops):
                return Items((self.value(element, s), d) for s, d in self.loops(loops, scope))
            case ast.SetComp(element, loops):
                return self.distinct(of(ast.ListComp(element, loops)))
            case ast.JoinedStr(parts):
                return fold("".join, items([of(part) for part in parts]))
            case ast.FormattedValue(value):
                return attempt(str, self.shown(of(value)))
            case ast.Call(ast.Attribute(text, method), args):
                return attempt(getattr(str, method), of(text), *map(of, args))
            case ast.Call(ast.Name(name), args, keywords):
                return self.call(name, [of(a) for a in args], [of(k.value) for k in keywords])
        raise NotImplementedError(ast.dump(tree))

    def loops(self, loops, scope):
        rows = [(scope, False)]
        for loop in loops:
            rows = [
                ({**outer, loop.target.id: item}, undecided or is_item_undecided)
                for outer, undecided in rows
                for item, is_item_undecided in items(self.value(loop.iter, outer))
            ]
            for test in loop.ifs:
                tested = [(inner, undecided, self.test(test, inner)) for inner, undecided in rows]
                rows = [
                    (s, undecided or t is UNKNOWN) for s, undecided, t in tested if t is not False
                ]
        return rows

    def distinct(self, pairs):
        """An item is sure if it comes once for certain. An unknown one may equal another."""
        undecided_items = {}
        for item, undecided in pairs:
            undecided_items[item] = undecided_items.get(item, True) and (
                undecided or item is UNKNOWN
            )
        return Items(
            sorted(undecided_items.items(), key=lambda p: (self.order(p[0]), p[0] is UNKNOWN))
        )

    def call(self, name, args, default):
        if name in self.ruleset.definitions:
            return self.apply(name, args)
        if name in PLAIN_FUNCTIONS:
            return attempt(PLAIN_FUNCTIONS[name], *args)
        match name, args:
            case "bool", [value]:
                return truth(value)
            case "str", [value]:
                return attempt(str, self.shown(value))
            case "known", [value]:
                return value is not UNKNOWN
            case "undecided", [_]:
                return UNKNOWN
            case "len", [str(text)]:
                return len(text)
            case "min" | "max", [_, _, *_]:
                return attempt(min if name == "min" else max, *args)
        return self.aggregate(name, items(args[0]), next(iter([*args[1:], *default]), None))

    def aggregate(self, name, pairs, default):
        match name:
            case "any":
                return exists(pairs, truth)
            case "all":
                return negated(exists(pairs, lambda item: negated(truth(item))))
            case "sorted":
                undecided_items = [
                    (item, undecided or item in (None, UNKNOWN)) for item, undecided in pairs
                ]
                return Items(sorted(undecided_items, key=lambda pair: self.order(pair[0])))
            case "len":
                return fold(len, [(None, undecided) for _, undecided in pairs])
            case "count":
                return fold(
                    len, [(item, undecided) for item, undecided in pairs if item is not False]
                )
            case "sum":
                return in_range(fold(sum, pairs))
            case "join":
                texts = [(attempt(str, self.shown(item)), undecided) for item, undecided in pairs]
                return fold(", ".join, texts)
            case _ if not pairs:
                return default
            case "next":
                return fold(lambda found: found[0], pairs[:1])
        extreme = min if name == "min" else max
        return fold(lambda found: extreme([found[0], *found]), pairs)


@cache
def parsed(text):
    return ast.parse(f"({text}\n)", mode="eval").body


def looked_up(container, key):
    if isinstance(container, str):
        return container[key]
    if isinstance(container, dict):
        return container.get(str(key) if isinstance(key, int) else key)
    is_there = container and key is not None and -len(container) <= key < len(container)
    return container[key] if is_there else None


def without(pairs, others):
    tested = [(item, undecided, compared(item, ast.In(), others)) for item, undecided in pairs]
    return Items((item, d or found is UNKNOWN) for item, d, found in tested if found is not True)


def compared(left, op, right, written=None):
    if isinstance(left, Items):
        sides = [(left, right), (right, left)][: 1 + isinstance(op, ast.Eq)]
        return every(negated(truth(without(*pair))) for pair in sides)
    if not isinstance(op, ast.In | ast.NotIn):
        return attempt(OPERATORS[type(op)], left, right)
    if isinstance(right, str) or (written and ast.unparse(written).startswith("str(")):
        found = attempt(operator.contains, right, left)
    else:
        found = exists(items(right), lambda item: attempt(operator.eq, item, left))
    return found if isinstance(op, ast.In) else negated(found)


def junction(is_or, operands):
    if any(isinstance(operand, bool) for operand in operands):
        return (some if is_or else every)(map(truth, operands))
    for operand in operands[:-1]:
        if truth(operand) in (UNKNOWN, is_or):
            return operand
    return operands[-1]
