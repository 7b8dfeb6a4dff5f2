"""Finds the string expressions of C and C++ from tokens alone, so that it needs no header."""

import re

from kernvet.engine.readers.strings import may_hold_program, templates
from kernvet.engine.readers.strings.c_tokens import (
    END_OF_MACRO,
    Token,
    closers,
    tokens_of,
    without_comments,
)
from kernvet.engine.readers.strings.programs import Program, are_one_program, programs_among
from kernvet.engine.readers.strings.text import Text, hole

_JOINS = ("+", "<<")
_MEMBER_ACCESS = (".", "->", "::")
_CONDITIONALS = ("#if", "#ifdef", "#ifndef", "#elif", "#else", "#endif")
_CONVERSIONS = ("string", "string_view", "String")
_LONGEST_CONVERSION = 400
"""In tokens. It bounds how deep they nest."""
_VIEWS = ("c_str", "data")
_CHANGES = ("append", "insert", "replace", "push_back", "emplace_back")
_FORMATTER = re.compile(r"\w*(?:printf(?:_s)?|[fF]ormat)")
_SOURCE_ARGUMENT = {"clCreateProgramWithSource": 2, "Program": 1, "create_with_source": 0}


def programs_in(file: str) -> list[Program]:
    # The headers of OpenCL, which many projects copy, have kernels in their comments alone.
    if not may_hold_program(without_comments(file).encode()):
        return []
    strings = _Strings(file)
    return programs_among(strings.texts, strings.built)


class _Strings:
    """One pass, in which a name means the string that it was last given."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._tokens = [*tokens_of(file), *[Token(";", len(file), len(file))] * 4]
        self._words = [token.word for token in self._tokens]
        self._closing = closers(self._tokens)
        self._named: dict[str, Text] = {}
        self._calls: list[list[int]] = []
        """For each open parenthesis, its index and those of its commas so far."""
        self.texts: list[Text] = []
        self.built: set[Text] = set()
        index = 0
        while index < len(self._tokens) - 4:
            index = self._step(index)

    def _step(self, index: int) -> int:
        word = self._words[index]
        if found := self._array(index) if word == "{" else self._expression(index):
            self._record(found[0], index, found[1])
            return found[1]
        if word == "(":
            self._calls.append([index])
        elif word == "," and self._calls:
            self._calls[-1].append(index)
        elif word == ")" and self._calls:
            self._calls.pop()
        elif self._is_changed(index):
            self._named.pop(word, None)
        return index + 1

    def _record(self, text: Text, start: int, end: int) -> None:
        words = self._words
        if words[start - 1] == "+":
            text = Text.joined([Text.at(self._tokens[start].start, hole("before")), text])
        callee, position = self._call()
        is_argument = words[end] in (",", ")")
        if is_argument and _FORMATTER.fullmatch(callee):
            is_printf = "printf" in callee or "{{" not in text.chars
            text = (templates.percent_formatted if is_printf else templates.brace_formatted)(text)
        elif is_argument and _SOURCE_ARGUMENT.get(callee) == position:
            self.built.add(text)
        elif words[end] in (";", END_OF_MACRO) and (name := self._target(start)):
            self._named[name] = text
        self.texts.append(text)

    def _call(self) -> tuple[str, int]:
        """What the innermost parentheses call or construct, and which argument is being read."""
        if not self._calls:
            return "", 0
        opening, *commas = self._calls[-1]
        is_declaration = self._words[opening - 2] in _SOURCE_ARGUMENT
        return self._words[opening - 1 - is_declaration], len(commas)

    def _target(self, start: int) -> str | None:
        """The `name` of `name = ` or `name[] = `."""
        if self._words[start - 1] != "=":
            return None
        before = self._words[max(start - 5, 0) : start - 1]
        if before[-1:] == ["]"] and "[" in before:
            before = before[: before.index("[")]
        return before[-1] if before else None

    def _is_changed(self, index: int) -> bool:
        following, member = self._words[index + 1 : index + 3]
        return following in ("=", "+=") or (following == "." and member in _CHANGES)

    def _array(self, opening: int) -> tuple[Text, int] | None:
        elements, index = [], opening
        while self._words[index] != "}" and self._words[index + 1] != "}":
            if self._words[index + 1] in ("NULL", "nullptr", "0"):
                index += 2
                continue
            found = self._expression(index + 1)
            if not found or self._words[found[1]] not in (",", "}"):
                return None
            elements.append(found[0])
            index = found[1]
        if not elements or not are_one_program(elements):
            return None
        self.texts += elements
        return Text.joined(elements), index + 1 + (self._words[index] != "}")

    def _expression(self, start: int) -> tuple[Text, int] | None:
        """A string and all that is joined to it, and the index past them."""
        if not (found := self._string(start)):
            return None
        parts, index = [found[0]], found[1]
        while found := self._continuation(index):
            parts.append(found[0])
            index = found[1]
        return Text.joined(parts), index

    def _continuation(self, index: int) -> tuple[Text, int] | None:
        token = self._tokens[index]
        if token.word in _JOINS:
            return self._string(index + 1) or self._operand(index + 1)
        if token.word in _CONDITIONALS and self._goes_on(index):
            # The host's conditional becomes the program's, so that `defines` can choose a branch.
            line, edge = (
                Text.written(self._file, token.start, token.end),
                Text.at(token.start, "\n"),
            )
            return Text.joined([edge, line, edge]), index + 1
        # Only a macro can stand beside a literal.
        return self._string(index) or (self._operand(index) if token.word.isidentifier() else None)

    def _goes_on(self, index: int) -> bool:
        while self._words[index] in _CONDITIONALS:
            index += 1
        return self._words[index] in ("", ";", *_JOINS)

    def _string(self, index: int) -> tuple[Text, int] | None:
        words = self._words
        if text := self._tokens[index].text:
            return text, index + 1
        if words[index] in self._named and not self._is_changed(index):
            return self._variable(index)
        index += 2 * (words[index] == "std" and words[index + 1] == "::")
        end = self._closing.get(index + 1, 0) if words[index] in _CONVERSIONS else 0
        if 0 < end - index < _LONGEST_CONVERSION:
            found = self._expression(index + 2)
            if found and found[1] == end:
                return found[0], end + 1
        return None

    def _variable(self, index: int) -> tuple[Text, int] | None:
        words, text = self._words, self._named[self._words[index]]
        if words[index - 1] in _MEMBER_ACCESS[:2]:
            return None
        if words[index + 1] == "." and words[index + 2] in _VIEWS:
            return text, min(index + 5, len(words) - 4)
        return None if words[index + 1] in ("[", "(", *_MEMBER_ACCESS) else (text, index + 1)

    def _operand(self, start: int) -> tuple[Text, int] | None:
        """One that is no known string: names, with their members, calls and subscripts."""
        index, words = start, self._words
        while True:
            is_name = words[index][:1].isalnum() or words[index][:1] in ("_", "'")
            may_name = index == start or words[index - 1] in _MEMBER_ACCESS
            if index in self._closing:
                index = self._closing[index] + 1
            elif (is_name and may_name) or words[index] in _MEMBER_ACCESS:
                index += 1
            else:
                break
        if index == start:
            return None
        offset = self._tokens[start].start
        written = self._file[offset : self._tokens[index - 1].end]
        is_break = written in ("endl", "std::endl", r"'\n'")
        return Text.at(offset, "\n" if is_break else hole(written)), index
