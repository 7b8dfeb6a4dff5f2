"""Writes a kernel op by op, and works out with NumPy what each op gives on each work-item."""

import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np
from backend.harness import assert_same

ITEMS = 256
DTYPES = {
    "i1": np.bool_,
    **{f"i{bits}": getattr(np, f"int{bits}") for bits in (8, 16, 32, 64)},
    "index": np.int64,
    **{f"f{bits}": getattr(np, f"float{bits}") for bits in (16, 32, 64)},
    **{"i4": np.int8, "i12": np.int16, "i24": np.int32, "i48": np.int64},
    "bf16": ml_dtypes.bfloat16,
}


def width(type_):
    return 64 if type_ == "index" else int(type_.lstrip("bfi"))


def is_float(type_):
    return "f" in type_


def wrapped(data, type_):
    """An integer of an odd width, extended by its sign."""
    spare = 0 if type_ == "i1" or is_float(type_) else 8 * data.itemsize - width(type_)
    return data << spare >> spare if spare else data


class Value(NamedTuple):
    name: str
    type: str
    data: np.ndarray

    @property
    def bits(self):
        return width(self.type)

    @property
    def s(self):
        return -self.data.astype(np.int64) if self.type == "i1" else self.data.astype(np.int64)

    @property
    def u(self):
        return self.data.view(f"u{self.data.itemsize}").astype(np.uint64) & np.uint64(
            2**self.bits - 1
        )


def zeros_apart(pick, combine):
    def extreme(a, b):
        zero = np.where(combine(np.signbit(a), np.signbit(b)), -0.0, 0.0)
        return np.where((a == 0) & (b == 0), zero, pick(a, b))

    return extreme


def each(function):
    return lambda *columns: np.array(
        [function(*map(int, row)) for row in zip(*columns, strict=True)]
    )


INTEGER_BINARY = {
    "addi": lambda a, b: a.s + b.s,
    "subi": lambda a, b: a.s - b.s,
    "muli": lambda a, b: a.s * b.s,
    "andi": lambda a, b: a.s & b.s,
    "ori": lambda a, b: a.s | b.s,
    "xori": lambda a, b: a.s ^ b.s,
    "minsi": lambda a, b: np.minimum(a.s, b.s),
    "maxsi": lambda a, b: np.maximum(a.s, b.s),
    "minui": lambda a, b: np.minimum(a.u, b.u),
    "maxui": lambda a, b: np.maximum(a.u, b.u),
}
DIVISIONS = {
    "divsi": lambda a, b: (a.s - np.fmod(a.s, b.s)) // b.s,
    "remsi": lambda a, b: np.fmod(a.s, b.s),
    "floordivsi": lambda a, b: a.s // b.s,
    "ceildivsi": lambda a, b: a.s // b.s + (a.s % b.s != 0),
    "divui": lambda a, b: a.u // b.u,
    "remui": lambda a, b: a.u % b.u,
    "ceildivui": lambda a, b: a.u // b.u + (a.u % b.u != 0),
}
SHIFTS = {
    "shli": lambda a, b: a.u << b.u,
    "shrsi": lambda a, b: a.s >> b.s,
    "shrui": lambda a, b: a.u >> b.u,
}
INTEGER_UNARY = {
    "math.absi": lambda a: np.abs(a.s),
    "math.ctpop": lambda a: each(int.bit_count)(a.u),
    "math.ctlz": lambda a: a.bits - each(int.bit_length)(a.u),
    "math.cttz": lambda a: each(lambda x: (x & -x).bit_length() - 1 if x else a.bits)(a.u),
}
FLOAT_BINARY = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "remf": np.fmod,
    "minimumf": zeros_apart(np.minimum, operator.or_),
    "maximumf": zeros_apart(np.maximum, operator.and_),
    "minnumf": np.fmin,
    "maxnumf": np.fmax,
}
FLOAT_UNARY = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.floor": np.floor,
    "math.ceil": np.ceil,
    "math.trunc": np.trunc,
    "math.roundeven": np.rint,
    "math.round": lambda x: np.copysign(np.trunc(abs(x)) + (np.modf(abs(x))[0] >= 0.5), x),
    "math.sqrt": np.sqrt,
}
CLASSES = {
    "isnan": np.isnan,
    "isinf": np.isinf,
    "isfinite": np.isfinite,
    "isnormal": lambda x: np.isfinite(x) & (abs(x) >= ml_dtypes.finfo(x.dtype).tiny),
}
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
INTEGER_PREDICATES = ["eq", "ne", *(sign + order for sign in "su" for order in RELATIONS[2:])]
FLOAT_PREDICATES = ["false", "true", "ord", "uno", *(o + r for o in "ou" for r in RELATIONS)]


def samples(rng, type_, column):
    """Two columns hold every pair of the type's edge values, and then random ones."""
    dtype = DTYPES[type_]
    if type_ == "i1":
        return rng.random(ITEMS) < 0.5
    if type_[0] == "i":
        most = 2 ** (width(type_) - 1) - 1
        edges = [0, 1, -1, 2, -2, 7, -7, 6, ~most, most]
        data = rng.integers(~most, most, ITEMS) >> rng.integers(0, width(type_), ITEMS)
    else:
        limits = ml_dtypes.finfo(dtype)
        edges = [0.0, -0.0, 1, -2.5, 0.5, np.inf, -np.inf, np.nan, limits.max, limits.tiny]
        data = rng.normal(0, 8, ITEMS)
    data[:100] = (np.tile if column else np.repeat)(np.array(edges, dtype), 10)
    return data.astype(dtype)


class Model:
    def __init__(self, name, seed, types):
        self.name, self.rng, self.types = name, np.random.default_rng(seed), types
        self.lines, self.count = ["%i = gpu.global_id x"], 0
        self.inputs = {t: np.stack([samples(self.rng, t, c) for c in (0, 1)]) for t in types}
        self.outputs = {type_: [] for type_ in types}
        self.loaded = {
            t: [
                self.value(f"affine.load %in_{t}[{row}, %i] : {memref(t, 2)}", t, data)
                for row, data in enumerate(self.inputs[t])
            ]
            for t in types
        }

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def named(self, name, type_, data):
        data = np.broadcast_to(data, ITEMS)
        data = (data & 1 if type_ == "i1" else data).astype(DTYPES[type_])
        return Value(name, type_, wrapped(data, type_))

    def value(self, text, type_, data):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return self.named(name, type_, data)

    def op(self, name, operands, data, result=None):
        names, type_ = ", ".join(value.name for value in operands), operands[-1].type
        return self.value(f"{name} {names} : {type_}", result or type_, data)

    def constant(self, number, type_):
        number = float(number) if is_float(type_) else number
        return self.value(f"arith.constant {number} : {type_}", type_, number)

    def select(self, condition, a, b):
        return self.op("arith.select", [condition, a, b], np.where(condition.data, a.data, b.data))

    def compare(self, predicate, a, b):
        if a.type[0] == "i":
            sides = (a.u, b.u) if predicate[0] == "u" else (a.s, b.s)
            return self.op(
                f"arith.cmpi {predicate},", [a, b], getattr(operator, predicate[-2:])(*sides), "i1"
            )
        unordered = np.isnan(a.data) | np.isnan(b.data)
        data = {"false": False, "true": True, "ord": ~unordered, "uno": unordered}.get(predicate)
        if data is None:
            data = np.where(
                unordered, predicate[0] == "u", getattr(operator, predicate[1:])(a.data, b.data)
            )
        return self.op(f"arith.cmpf {predicate},", [a, b], data, "i1")

    def binary(self, name, a, b):
        """With its operands kept from where the op is undefined."""
        if name in FLOAT_BINARY:
            result = self.op(f"arith.{name}", [a, b], FLOAT_BINARY[name](a.data, b.data))
            # These two may give either zero.
            return (
                self.binary("addf", result, self.constant(0, a.type)) if "num" in name else result
            )
        if name in SHIFTS:
            b = self.binary("andi", b, self.constant(a.bits - 1, a.type))
        if name in DIVISIONS:
            one = self.constant(1, a.type)
            is_undefined = self.compare("ule", self.binary("addi", b, one), one)
            b = self.select(is_undefined, self.constant(-3, a.type), b)
        data = (INTEGER_BINARY | DIVISIONS | SHIFTS)[name](a, b)
        if a.type == "index" and self.rng.random() < 0.5:
            return self.value(f"index.{name[:-1]} {a.name}, {b.name}", a.type, data)
        return self.op(f"arith.{name}", [a, b], data)

    def unary(self, name, a):
        return self.op(
            name, [a], FLOAT_UNARY[name](a.data) if is_float(a.type) else INTEGER_UNARY[name](a)
        )

    def cast(self, a, type_, signed):
        sign, data = "s" if signed else "u", a.data
        if a.type == type_:
            return a
        if {a.type[:2], type_[:2]} & {"in"} and is_float(a.type + type_):
            return self.cast(self.cast(a, "i64", signed), type_, signed)
        is_wider = self.named("", type_, 0).bits > a.bits
        if is_float(a.type) and is_float(type_):
            name = "extf" if is_wider else "truncf"
        elif is_float(a.type):
            size = self.unary("math.absf", a)
            fits = self.compare(
                "olt", size, self.constant({"i1": 1, "i4": 7}.get(type_, 127), a.type)
            )
            a = self.select(fits, a if signed else size, self.constant(0, a.type))
            name, data = f"fpto{sign}i", a.data.astype(np.int64)
        else:
            data = getattr(a, sign)
            name = f"ext{sign}i" if is_wider else "trunci"
            name = f"{sign}itofp" if is_float(type_) else name
            name = "index_cast" + "ui" * (not signed) if "index" in (a.type, type_) else name
        return self.value(f"arith.{name} {a.name} : {a.type} to {type_}", type_, data)

    def keep(self, value):
        self.outputs[value.type].append(
            (value, next((x for x in self.lines if value.name in x), ""))
        )

    def text(self):
        params, lines = [], list(self.lines)
        for type_, kept in self.outputs.items():
            out = memref(type_, len(kept) or 1)
            params += [f"%in_{type_}: {memref(type_, 2)}", f"%out_{type_}: {out}"]
            for row, (value, _) in enumerate(kept):
                lines.append(f"affine.store {value.name}, %out_{type_}[{row}, %i] : {out}")
        body = "\n".join([*lines, "gpu.return"])
        return f"gpu.func @{self.name}({', '.join(params)}) kernel {{\n{body}\n}}"

    def check(self, kernels, device=None):
        args = []
        for type_, kept in self.outputs.items():
            args += [self.inputs[type_], np.ones((len(kept) or 1, ITEMS), DTYPES[type_])]
        arrays = kernels.run(self.name, *args, grid=ITEMS // 32, block=32, device=device)
        assert any(self.outputs.values())
        for rows, kept in zip(arrays[1::2], self.outputs.values(), strict=True):
            for row, (value, line) in zip(rows, kept, strict=False):
                assert_same(wrapped(row, value.type), value.data, line)


def memref(type_, rows):
    return f"memref<{rows}x{ITEMS}x{type_}>"


def module(texts):
    return "gpu.module @m {\n" + "\n".join(texts) + "\n}"
