"""Runs a body on integers, one work-item at a time, as `ir/body.py` defines each opcode.

A value is its bytes, and all memory is one array of them. What is not exact raises.
"""

import operator

from kernvet.engine.ir.body import Opcode

_WRAPPING = {
    Opcode.ADD: operator.add,
    Opcode.SUB: operator.sub,
    Opcode.MUL: operator.mul,
    Opcode.UDIV: operator.floordiv,
    Opcode.UREM: operator.mod,
    Opcode.SHL: operator.lshift,
    Opcode.LSHR: operator.rshift,
    Opcode.AND: operator.and_,
    Opcode.OR: operator.or_,
    Opcode.XOR: operator.xor,
    Opcode.UMIN: min,
    Opcode.UMAX: max,
    Opcode.ZEXT: int,
    Opcode.TRUNC: int,
}


def _quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_SIGNED = {
    Opcode.SDIV: _quotient,
    Opcode.SREM: lambda a, b: a - b * _quotient(a, b),
    Opcode.ASHR: operator.rshift,
    Opcode.SMIN: min,
    Opcode.SMAX: max,
    Opcode.SEXT: int,
}


def _number(data, signed=False):
    return int.from_bytes(data, "little", signed=signed)


def _bytes(number, size):
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def _lane_size(type_):
    return type_.element.size if type_.kind == "vector" else type_.size


def _lanes(data, type_, signed):
    size, count = _lane_size(type_), type_.count if type_.kind == "vector" else 1
    return [_number(data[i * size : (i + 1) * size], signed) for i in range(count)]


def _lanewise(function, instruction, args, signed=False):
    lanes = [_lanes(data, a.type, signed) for data, a in zip(args, instruction.args, strict=True)]
    size = _lane_size(instruction.type)
    data = b"".join(_bytes(int(function(*each)), size) for each in zip(*lanes, strict=True))
    return data.ljust(instruction.type.size, b"\0")


class Machine:
    def __init__(self, bodies):
        self.bodies, self.memory, self.global_id = bodies, bytearray(64), 0
        self.stores = []
        """The address and size of each."""

    def allocate(self, data):
        address = len(self.memory)
        self.memory += data + bytes(-len(data) % 64)
        return _bytes(address, 8)

    def read(self, pointer, size):
        address = _number(pointer)
        assert 64 <= address <= len(self.memory) - size
        return bytes(self.memory[address : address + size])

    def call(self, function, args):
        body = self.bodies.body(function)
        values = dict(zip(body.params, args, strict=True))
        previous, block = None, body.blocks[0]
        while True:
            *steps, last = block.instructions
            for step in steps:
                if step.opcode is Opcode.PHI:
                    values[step] = self._value(step.args[step.detail.index(previous)], values)
                else:
                    values[step] = self._run(step, [self._value(a, values) for a in step.args])
            args = [self._value(arg, values) for arg in last.args]
            if last.opcode is Opcode.RETURN:
                return b"".join(args)
            previous, block = block, block.successors[self._choice(last, args)]

    def _choice(self, last, args):
        if last.opcode is Opcode.SWITCH:
            cases = [_bytes(case, len(args[0])) for case in last.detail]
            return [*cases, args[0]].index(args[0])
        return int(last.opcode is Opcode.BRANCH and not any(args[0]))

    def _value(self, instruction, values):
        if instruction not in values:
            assert instruction.opcode in (Opcode.CONSTANT, Opcode.VARIABLE, Opcode.UNDEFINED)
            values[instruction] = self._run(instruction, [])
        return values[instruction]

    def _run(self, instruction, args):
        opcode, type_, detail = instruction.opcode, instruction.type, instruction.detail
        if opcode in _WRAPPING or opcode in _SIGNED:
            return _lanewise((_WRAPPING | _SIGNED)[opcode], instruction, args, opcode in _SIGNED)
        match opcode, args:
            case Opcode.CONSTANT, []:
                return _bytes(detail, type_.size)
            case Opcode.UNDEFINED, []:
                return b"\xaa" * type_.size
            case Opcode.VARIABLE, []:
                return self.allocate(b"\xaa" * type_.element.size)
            case Opcode.OFFSET, [pointer, index]:
                index = _number(index, signed=True)
                assert detail.extent is None or 0 <= index <= detail.extent
                return _bytes(_number(pointer) + index * detail.stride, 8)
            case Opcode.LOAD, [pointer]:
                return self.read(pointer, type_.size)
            case Opcode.STORE, [pointer, value]:
                assert len(self.read(pointer, len(value))) == instruction.args[1].type.size
                self.memory[_number(pointer) : _number(pointer) + len(value)] = value
                return self.stores.append((_number(pointer), len(value)))
            case Opcode.COMPARE, _:
                test = getattr(operator, detail[-2:])
                return _lanewise(test, instruction, args, detail.startswith("s"))
            case Opcode.CAST, [value]:
                assert len(value) == max(type_.size, 0)
                return value
            case Opcode.SELECT, _:
                return _lanewise(lambda test, a, b: a if test else b, instruction, args)
            case Opcode.COMPOSE, _:
                assert len(args) == (type_.count or len(type_.members))
                offsets = [member.offset for member in type_.members] or [0] * len(args)
                data = b""
                for offset, part in zip(offsets, args, strict=True):
                    data = data.ljust(offset, b"\0") + part
                return data.ljust(type_.size, b"\0")
            case Opcode.EXTRACT, [whole, index]:
                return whole[_number(index) * type_.size :][: type_.size]
            case Opcode.CALL, _:
                return self.call(detail, args)
            case Opcode.BUILTIN, _ if detail == "get_global_id":
                return _bytes(self.global_id, type_.size)
        raise NotImplementedError(f"{opcode} at {instruction.op and instruction.op.place}")
