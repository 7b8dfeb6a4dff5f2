"""Makes well-typed expressions of the rule language, and MLIR to try them on."""

import re
from itertools import count

HOLE = re.compile(r"<([a-z]+(?: [a-z]+)?)>")

MAPPINGS = """
mappings:
  weight: {f0: 3, f1: 0, f2: null, int: -2, float: 4000000000000000000, 8: 1, 32: 5}
  nested: {f0: {int: a, memref: ""}, f3: {float: b}}
  primes: [2, 3, 5, 32]
"""
TYPES = [
    "i1",
    "i8",
    "f32",
    "index",
    "vector<3xf32>",
    "memref<?x4xf32>",
    "memref<8xi8, 3>",
    "memref<1000000000x1000000000xf32>",
    "tensor<?xf64>",
    "tuple<i8, tuple<f32, vector<3xf32>>>",
    "!other.thing",
    '!llvm.struct<"node", (i32, ptr)>',
]
LITERALS = {
    "int": ["0", "1", "2", "3", "-1", "-7", "8", "32", "4000000000000000000", "-3037000500"],
    "float": ["0.0", "0.5", "-2.25", "8.0"],
    "text": ['""', '"f"', '"f1"', '"F1"', '"1"', '"é%_"', '"\'"', '" -12 "', '"int"'],
    "bool": ["True", "False"],
}
# Each form is a template, in which <kind> stands for any expression of that kind.
# No ordering has a sum for a side: the reference knows no lower bounds, which are tested apart.
FORMS = {
    "int": """
        <type>.size ; <type>.bits ; <type>.count ; <function>.line ; <param>.index ; <member>.offset
        (<int> + <int>) ; (<int> - <int>) ; (<int> * <int>) ; (<int> // <int>) ; (<int> % <int>)
        (<int> & <int>) ; (<int> | <int>) ; (-(<int>)) ; abs(<int>) ; (<bool> + <int>) ; int(<text>)
        len(<text> or "") ; len(<any list>) ; len(<any set>) ; count(<bool list>) ; sum(<int list>)
        sum(<int set>) ; sum(<bool list>) ; min(<int list>) ; max(<int list>, default=<int>)
        min(<int>, <int>) ; max(<int>, <int>, <int>) ; weight[<text> + ""] ; weight[<int> + 0]
        <type>.shape[<int>] ; primes[<int>] ; <text>.find(<text>) ; int(<float>)
    """,
    "float": """
        (<int> / <int>) ; (<float> + <int>) ; (<float> * <float>) ; (<float> / <float>)
        abs(<float>) ; max(<float list>) ; (<int> - <float>)
    """,
    "text": """
        <function>.name ; <param>.name ; <type>.spelling ; <type>.memory_space ; <op>.name
        <call>.name ; <function>.attrs["note"] ; (<text> + <text>) ; <text>.upper() ; str(<int>)
        str(<bool>) ; str(<text>) ; str(<function>) ; <text>[<int>:<int>]
        <text>[<int>:] ; <text>.strip() ; join(sorted(<text list>)) ; join([<int>, <int>])
        <text>.replace(<text>, <text>) ; join(<text list>) ; join(<int set>) ; join(<function list>)
        min(<text list>) ; max(<text set>, default=<text>) ; sub(<text>, "[0-9]", "#")
        nested[<function>.name][<type>.kind + ""] ; f"{<no text>}:{<no text>}" ; max(<text>, <text>)
    """,
    "bool": """
        (<int> == <int>) ; (<int> != <int>) ; (<text> == <text>) ; (<bool> == <bool>)
        (<function> == <function>) ; (<type> != <type>) ; ((<int> | 0) < (<int> | 0))
        (<text> <= <text>)
        (abs(<int>) <= (<int> | 0) < abs(<int>))
        (abs(<float>) > (<int> | 0)) ; (<any> is None) ; (<any> is not None)
        (not <any>) ; (not <any list>) ; (<bool> and <bool>) ; (<bool> or <bool> or <bool>)
        (not (<any> or <any>)) ; (not (<any> and <any list>)) ; bool(<any>) ; known(<any>)
        any(<any list>) ; all(<any list>) ; all(<bool set>) ; (<int> in <int list>)
        (<text> not in <text list>) ; (<function> in <function list>) ; (<int> in [1, 8, 32])
        (<text> in [<text>, <text>]) ; (<int> not in primes) ; (<text> + "" in weight)
        (<text> in str(<text>)) ; <text>.startswith(<text>) ; <text>.endswith(<text>)
        matches(<text>, "^f[0-2]|3") ; bool(<function>.in_cycle) ; bool(<function>.is_kernel)
        any(g.name.lower() == <text> for g in functions)
        any(q.type.size == <int> and q.name == <text> for q in params if q.index < 2)
        (len([g for g in functions for q in g.params if q.type.size == <int>]) == <int>)
        (len([g for g in functions for q in g.params if q.type == <type> and g.line > 3]) > 1)
        any(q.index == <int> for q in params for n in q.type.shape if n == <int>)
        any(g.line > 5 for g in <function>.reachable if g.has_body)
        bool(<function>.has_body) ; (<type>.signed is None)
        (<int set> <= <int set>) ; (<text set> == <text set>) ; bool(<type set> - <type list>)
    """,
    "function": "<param>.function ; <call>.callee ; <call>.caller ; <op>.function",
    "param": "<function>.params[<int>] ; <function>.params[-1] ; <function>.params[0]",
    "type": """
        <param>.type ; <type>.element ; <function>.result ; <member>.type ; <op>.results[0]
        <type>.spaceless
    """,
    "member": "<type>.members[<int>] ; <type>.members[1]",
    "call": "",
    "op": "<op>.parent",
}
LISTS = {
    "int": "<type>.shape ; primes",
    "text": "<function>.attrs",
    "function": """
        functions ; kernels ; <function>.callees ; <function>.callers ; <function>.reachable
        <function>.cycle
    """,
    "param": "<function>.params",
    "type": "<type>.contains ; <type>.mentions ; <op>.results ; <function>.results",
    "member": "<type>.members",
    "call": "<function>.calls",
    "op": "<function>.ops",
}
FROM_FUNCTION = {
    "function": "f",
    "param": "f.params[0]",
    "type": "f.params[0].type",
    "member": "f.params[0].type.members[0]",
    "call": "next(f.calls)",
    "op": "next(f.ops)",
}


def forms(text):
    return [form for line in text.split("\n") for form in map(str.strip, line.split(";")) if form]


def mlir(random, names):
    """Functions that call each other in cycles, and those of other files by declaration."""
    lines = [f"func.func private @{name}()" for name in ("f0", "f3") if name not in names]
    signatures = {name: random.choices(TYPES, k=random.randrange(4)) for name in names}
    signatures |= {"f0": [], "f3": []}
    for name in names:
        params = ", ".join(f"%p{i}: {type_}" for i, type_ in enumerate(signatures[name]))
        attrs = random.choice(["", "attributes {kernel}", 'attributes {note = "1", kernel}'])
        result = random.choice(["", f"-> {random.choice(TYPES)}"])
        lines.append(f"func.func @{name}({params}) {result} {attrs} {{")
        for callee in random.choices(sorted(signatures), k=random.randrange(4)):
            lines.append(f'  "func.call"() {{callee = @{callee}}} : () -> ()')
        lines += random.choice([[], ["  %unknown = other.make"], ["  %c = arith.constant 1 : i8"]])
        lines += ["  return", "}"]
    return "\n".join(lines)


class Expressions:
    """Every scope has a function `f`, from which rows of the other kinds can be reached."""

    def __init__(self, random):
        self.random, self.numbers, self.definitions = random, count(), []

    def define(self, depth):
        """A new definition, which later expressions may use: its head and its body."""
        kind, param = self.random.choice(list(FORMS)), self.random.choice(list(FORMS))
        name, scope = f"d{next(self.numbers)}", {"f": "function", "x": param}
        if self.random.random() < 0.25:
            kind, body = f"{kind} list", self.comprehension(kind, scope, depth, "[]")
        else:
            body = self.make(kind, scope, depth)
        self.definitions.append((kind, f"{name}(<function>, <{param}>)"))
        return f"{name}(f, x)", body

    def make(self, kind, scope, depth):
        random = self.random
        if kind == "no text":  # Python 3.11 allows no quotes inside an f-string's braces.
            return self.leaf(random.choice(["int", "bool", "function", "type"]), scope)
        kind, _, shape = kind.partition(" ")
        kind = random.choice(list(FORMS)) if kind == "any" else kind
        defined = [form for k, form in self.definitions if k == f"{kind} {shape}".strip()]
        if shape == "set":
            return self.comprehension(kind, scope, depth, "{}")
        if shape:
            if kind in LISTS and (depth <= 0 or random.random() < 0.4):
                return self.filled(random.choice(forms(LISTS[kind]) + defined[-1:]), scope, depth)
            return self.comprehension(kind, scope, depth, random.choice(["[]", "()"]))
        if depth <= 0 or random.random() < 0.15:
            return self.leaf(kind, scope)
        general = [f"(<{kind}> if <any> else <{kind}>)", f"next(<{kind} list>, <{kind}>)"]
        if kind != "bool":
            general += [f"(<{kind}> or <{kind}>)", f"(<{kind}> and <{kind}>)"]
            general += [f"(<{kind}> if <bool> else None)", f"next(<{kind} list>)"]
            general += [f"next(<{kind} set>)"]
        own = forms(FORMS[kind])
        choices = own if own and random.random() < 0.7 else general + defined
        return self.filled(random.choice(choices), scope, depth)

    def leaf(self, kind, scope):
        names = [name for name in scope if scope[name] == kind]
        if names and self.random.random() < 0.8:
            return self.random.choice([*names, names[-1]])
        if kind not in LITERALS:
            return FROM_FUNCTION[kind]
        if kind in ("int", "text") and self.random.random() < 0.5:
            field = self.random.choice(["size", "bits", "count"] if kind == "int" else ["name"])
            return f"{self.leaf('type' if kind == 'int' else 'function', scope)}.{field}"
        return self.random.choice(LITERALS[kind])

    def filled(self, form, scope, depth):
        return HOLE.sub(lambda hole: self.make(hole[1], scope, depth - 1), form)

    def comprehension(self, kind, scope, depth, brackets):
        clauses = []
        for _ in range(self.random.choice([1, 1, 1, 2])):
            name, item = f"v{next(self.numbers)}", self.random.choice(list(LISTS))
            shape = self.random.choice(["list"] * 7 + ["set"]) if depth > 1 else "list"
            clauses.append(f"for {name} in {self.make(f'{item} {shape}', scope, depth - 2)}")
            scope = {**scope, name: item}
            if self.random.random() < 0.4:
                clauses.append(f"if {self.make('bool', scope, depth - 1)}")
        return f"{brackets[0]}{self.make(kind, scope, depth - 1)} {' '.join(clauses)}{brackets[1]}"
