"""How nodes combine: each function checks its operands' types and gives the node that results."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from kernvet.engine.rules.diagnostics import suggestion
from kernvet.engine.rules.nodes import (
    Aggregate,
    Apply,
    Attribute,
    Choice,
    Clause,
    Comprehension,
    Constant,
    Lookup,
    Mixed,
    Node,
    Operation,
    Shape,
    Variable,
)
from kernvet.engine.rules.ruleset import Table
from kernvet.schema.model import BOOL, FLOAT, INT, NONE, TEXT, Listing, ValueType, listed, optional

TRUE, FALSE, ABSENT = Constant(BOOL, True), Constant(BOOL, False), Constant(NONE, None)

_SCALARS = {bool: BOOL, int: INT, float: FLOAT, str: TEXT, type(None): NONE}
_COLUMNS = {"bool": "flag", "float": "real", "text": "text", "none": "text"}


class IllTyped(Exception):
    """The checker adds the place: that of `culprit`, or else of the whole expression."""

    def __init__(self, message: str, hint: str | None = None, culprit: Node | None = None) -> None:
        super().__init__(message)
        self.hint, self.culprit = hint, culprit


def constant(value: Table) -> Constant:
    return Constant(_type_of([value]), value)


def literal(value: str | int | float | None) -> Constant:
    if isinstance(value, int | float) and not abs(value) < 2**63:
        raise IllTyped("this number does not fit in 64 bits")
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise IllTyped("text cannot hold NUL or half of a surrogate pair")
    return constant(value)


def _type_of(values: Sequence[Table]) -> ValueType:
    """The one type of some values that stand side by side in a table."""
    present = [value for value in values if value is not None]
    kinds = {type(value) for value in present}
    if kinds == {int, float}:
        kinds = {float}
    if len(kinds) > 1:
        names = sorted(
            str(_SCALARS.get(kind, "list" if kind is tuple else "mapping")) for kind in kinds
        )
        raise IllTyped(f"these entries mix {' and '.join(names)}", "quotes make a value text")
    if not kinds:
        return NONE
    type_ = _SCALARS.get(kinds.pop())
    if type_ is None:
        maps = [value for value in present if isinstance(value, dict)]
        items = [item for value in present if isinstance(value, tuple) for item in value]
        item = _type_of(items + [item for table in maps for item in table.values()])
        listing = Listing("constants", "owner_id", _COLUMNS.get(item.base, "number"))
        if maps:
            listing = replace(listing, key="key", keys=frozenset(key for m in maps for key in m))
        type_ = listed(item, listing)
    return optional(type_) if len(present) < len(values) else type_


def is_list(node: Node) -> bool:
    return node.type.item is not None


def is_computed_list(node: Node) -> bool:
    """No table holds it, so its loops are inlined wherever it is used."""
    return is_list(node) and not node.type.listing


def require(node: Node, *bases: str) -> Node:
    if node.type.base not in bases:
        hint = (
            "int(...) reads a number from text"
            if (node.type.base, bases[0]) == ("text", "int")
            else None
        )
        raise IllTyped(f"expected {' or '.join(bases)}, found {node.type}", hint, node)
    return node


def number(node: Node) -> Node:
    if node.type.base == "bool":
        return Operation(INT, "bool_to_int", [node])
    return require(node, "int", "float")


def common_type(nodes: Iterable[Node]) -> ValueType:
    result = NONE
    for node in nodes:
        type_ = node.type
        if result.base == "none" or (result.base, type_.base) == ("int", "float"):
            result = type_
        elif type_.base != "none" and (result.base, type_.base) != ("float", "int"):
            if (result.base, result.row, result.listing) != (type_.base, type_.row, type_.listing):
                hint = (
                    "compare a field of it, such as .name"
                    if bool(result.row) != bool(type_.row)
                    else None
                )
                if {result.base, type_.base} == {"int", "text"}:
                    hint = "int(...) reads a number from text, and str(...) does the reverse"
                raise IllTyped(f"{result} and {type_} do not go together", hint)
            if result.vocabulary != type_.vocabulary:
                result = replace(result, vocabulary=None)
    if result.item and not result.listing:
        raise IllTyped("cannot choose between computed lists", "move the condition into the list")
    return result


def truth(node: Node) -> Node:
    if is_list(node):
        return exists(comprehension(node))
    if isinstance(node, Mixed):
        return Operation(BOOL, node.name, node.args)
    is_test = isinstance(node, Operation) or (isinstance(node, Aggregate) and node.kind == "any")
    return node if is_test and node.type.base == "bool" else Operation(BOOL, "truth", [node])


def condition(node: Node) -> Clause:
    return Clause("if", truth(node))


def negation(node: Node) -> Node:
    return Operation(BOOL, "not", [truth(node)])


def junction(name: str, nodes: Sequence[Node]) -> Node:
    """Three-valued `and` or `or`. Cheap operands go first, so that the others see fewer rows."""
    operands = sorted(map(truth, nodes), key=lambda node: node.needs_tables)
    return operands[0] if len(operands) == 1 else Operation(BOOL, name, operands)


def choice(arms: Sequence[tuple[Node, Node]], default: Node) -> Node:
    return Choice(common_type([*(value for _, value in arms), default]), arms, default)


def equality(left: Node, right: Node) -> Node:
    for value, other in (left, right), (right, left):
        if other.type.base == "none" and (value.type.listing or not is_list(value)):
            return Operation(BOOL, "is_none", [value])
    if is_list(left) or is_list(right):
        hint = "`in` looks for an item, and `not` tells whether a list is empty"
        raise IllTyped(f"{left.type} and {right.type} cannot be compared", hint)
    common_type([left, right])
    return Operation(BOOL, "==", [left, right])


def ordering(name: str, left: Node, right: Node) -> Node:
    common_type([require(side, "int", "float", "text") for side in (left, right)])
    return Operation(BOOL, name, [left, right])


def arithmetic(name: str, left: Node, right: Node) -> Node:
    if name == "+" and left.type.base == "text":
        return Operation(TEXT, "concatenate", [left, require(right, "text")])
    if name in ("**", "<<"):
        return _power(name, left, right)
    operands = [number(left), number(right)]
    if name in ("//", "%", "&", "|"):
        return Operation(INT, name, [require(operand, "int") for operand in operands])
    is_float = name == "/" or common_type(operands).base == "float"
    return Operation(FLOAT if is_float else INT, name, operands)


def _power(name: str, left: Node, right: Node) -> Node:
    match left, right:
        case Constant(value=int(base)), Constant(value=int(exponent)) if 0 <= exponent < 64:
            return literal(base**exponent if name == "**" else base << exponent)
    raise IllTyped(f"{name} takes whole numbers as written, the second from 0 to 63")


def membership(item: Node, container: Node) -> Node:
    if container.type.base == "text":
        return Operation(BOOL, "contains", [container, require(item, "text")])
    if container.type.base == "map":
        item = _key(container, item)
    if isinstance(container, Constant) and isinstance(container.value, tuple):
        return one_of(item, [constant(value) for value in container.value])
    rows = comprehension(container)
    return exists(filtered(rows, equality(rows.element, item)))


def one_of(item: Node, options: Sequence[Node]) -> Node:
    tests = [equality(item, option) for option in options]
    if options and all(isinstance(o, Constant) and o.value is not None for o in options):
        return Operation(BOOL, "in", [item, *options])
    return junction("or", tests or [FALSE])


def _key(container: Node, key: Node) -> Node:
    """The keys of a mapping are text, though YAML may spell one as a number."""
    keys = container.type.listing and container.type.listing.keys
    if keys and isinstance(key, Constant) and str(key.value) not in keys:
        raise IllTyped(f"unknown key '{key.value}'", suggestion(str(key.value), keys), key)
    return Operation(TEXT, "int_to_text", [key]) if key.type.base == "int" else require(key, "text")


def lookup(container: Node, key: Node) -> Node:
    type_ = container.type
    if not (type_.item and type_.listing) or (
        type_.base == "list" and type_.listing.order != "position"
    ):
        raise IllTyped(f"cannot index this {type_}", "next(... for ... in ...) picks an item")
    find = _key if type_.base == "map" else _position
    return Lookup(type_.item, container, find(container, key))


def _position(items: Node, index: Node) -> Node:
    """A negative index counts from the end."""
    match require(index, "int"):
        case Attribute(name="index"):
            return index
        case Constant(value=int(value)):
            return index if value >= 0 else arithmetic("+", count(comprehension(items)), index)
    is_negative = junction("and", [index, ordering("<", index, constant(0))])
    return choice([(is_negative, arithmetic("+", count(comprehension(items)), index))], index)


def iteration(name: str, source: Node) -> tuple[list[Clause], Variable]:
    """The clauses that make a new variable range over a list, or over a mapping's keys."""
    if not source.type.item:
        raise IllTyped(f"cannot iterate over {source.type}", culprit=source)
    if isinstance(source, Apply) and not source.type.listing:
        bound = zip(source.args, source.instance.params, strict=True)
        clauses, variable = iteration(name, source.instance.body)
        return [*(Clause("let", arg, param) for arg, param in bound), *clauses], variable
    variable = Variable(TEXT if source.type.base == "map" else source.type.item, name)
    if isinstance(source, Comprehension) and source.shape == "list":
        variable.bound_by = Clause("let", source.element, variable)
        return [*source.clauses, variable.bound_by], variable
    variable.bound_by = Clause("for", source, variable)
    return [variable.bound_by], variable


def listing_of(clauses: Sequence[Clause], element: Node, shape: Shape = "list") -> Comprehension:
    if is_computed_list(element):
        raise IllTyped("a computed list cannot be an item of another", culprit=element)
    return Comprehension(listed(element.type, None), clauses, element, shape)


def comprehension(source: Node) -> Comprehension:
    if isinstance(source, Comprehension) and source.shape == "list":
        return source
    return listing_of(*iteration("item", source))


def filtered(rows: Comprehension, test: Node) -> Comprehension:
    return listing_of([*rows.clauses, Clause("if", test)], TRUE)


def exists(rows: Comprehension) -> Node:
    return Aggregate(BOOL, "any", listing_of(rows.clauses, TRUE), FALSE)


def count(rows: Comprehension) -> Node:
    return Aggregate(INT, "count", listing_of(rows.clauses, TRUE), constant(0))
