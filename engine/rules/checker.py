"""The names that every expression of a rule set can use, and the mistakes found so far."""

from collections.abc import Sequence

from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.diagnostics import Diagnostic, Mistake, suggestion
from kernvet.engine.rules.expression import Expression
from kernvet.engine.rules.nodes import (
    BROKEN,
    AllRows,
    Attribute,
    Constant,
    Instance,
    Node,
    Variable,
)
from kernvet.engine.rules.ruleset import Definition, RuleSet
from kernvet.engine.rules.spelling import Expectation, Spelling
from kernvet.engine.rules.typing_rules import IllTyped
from kernvet.schema.catalog import COLLECTIONS, ROWS
from kernvet.schema.model import ValueType, listed, row


class Checker:
    def __init__(self, ruleset: RuleSet) -> None:
        self.ruleset = ruleset
        self.mistakes: list[Diagnostic] = []
        self.spelling = Spelling(ruleset, self.mistakes)
        self.instances: dict[tuple[Definition, tuple[ValueType, ...]], Instance] = {}
        self.depth = 0
        self.broken_parts = 0
        """Counts the parts that came out `BROKEN`, so that what holds one adds no mistake."""
        self._mappings: dict[str, Constant] = {}
        self._active: list[Definition] = []

    def mapping(self, name: str) -> Constant:
        if name not in self._mappings:
            try:
                self._mappings[name] = rules.constant(self.ruleset.mappings[name])
            except IllTyped as error:
                place = self.ruleset.mapping_names[name].span
                raise Mistake(place, str(error), error.hint) from None
            self.spelling.origins[self._mappings[name]] = name
        return self._mappings[name]

    def instance(self, definition: Definition, types: Sequence[ValueType]) -> Instance:
        """A definition's parameters have no types, so it is checked anew for each set of them.

        So is a computed list for each use: two copies in one query must not share their variables.
        """
        key = definition, tuple(types)
        if key not in self.instances or rules.is_computed_list(self.instances[key].body):
            if definition in self._active:
                members = [*self._active[self._active.index(definition) :], definition]
                cycle = " -> ".join(member.name for member in members)
                hint = "`reachable`, `contains` and `scopes` follow links to any depth"
                raise Mistake(definition.head.span, f"a definition uses itself: {cycle}", hint)
            params = [Variable(t, param) for t, param in zip(types, definition.params, strict=True)]
            self._active.append(definition)
            try:
                body = Expression(self, definition.body).value({p.name: p for p in params})
            finally:
                self._active.pop()
            self.instances[key] = Instance(definition.name, params, body)
        return self.instances[key]

    def attribute(self, base: Node, name: str) -> Node:
        if not base.type.row:
            hint = "range over its items, as in any(x.name == ... for x in ...)"
            if base.type.base == "map":
                hint = f'look the key up, as in ...["{name}"]'
            raise IllTyped(f"{base.type} has no field '{name}'", hint if base.type.item else None)
        fields = ROWS[base.type.row].fields
        if name not in fields:
            raise IllTyped(f"{base.type} has no field '{name}'", suggestion(name, fields))
        if not fields[name].definition:
            return Attribute(fields[name].type, base, name, fields[name])
        derivation = self.derivation(base.type.row, name)
        if derivation.body is BROKEN:
            return BROKEN
        return Attribute(fields[name].type, base, name, fields[name], derivation)

    def derivation(self, kind: str, name: str) -> Instance:
        field = ROWS[kind].fields[name]
        definition = self.ruleset.definitions[field.definition or ""]
        if len(definition.params) == 1:
            instance = self.instance(definition, [row(kind)])
            given = instance.body.type
            if (given.base, given.row) in ((field.type.base, field.type.row), ("none", None)):
                if field.type.vocabulary:
                    expected = Expectation(field.type.vocabulary, is_stored=True)
                    self.spelling.trace(instance.body, expected)
                return instance
        message = f"'{definition.name}' must take a {kind} and give {field.type}"
        raise Mistake(definition.head.span, message, f"it is the field '{name}'")

    def collection(self, name: str) -> Node:
        collection = COLLECTIONS[name]
        everything = AllRows(listed(row(collection.row), None), collection.row)
        if not collection.only:
            return everything
        clauses, variable = rules.iteration(name, everything)
        test = self.attribute(variable, collection.only)
        return rules.listing_of([*clauses, rules.condition(test)], variable)
