"""States what was guessed of a file's settings, and which of clang's errors are the guess's own."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Function, Place, Problem
from kernvet.engine.readers.c_text import uncommented, words_in
from kernvet.engine.readers.opencl_c import stand_ins
from kernvet.engine.readers.opencl_c.assumptions import Assumptions
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.libclang import Cursor
from kernvet.engine.readers.opencl_c.settling import Guess
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.usage import Usage

_START = Place(1, 1)


def settings_found(guess: Guess, translation: Translation) -> Iterator[Problem]:
    """Paths start at the file's folder, so that they are the same in every checkout."""
    for key, paths in ("include", guess.include), ("prelude", dict(guess.prelude)):
        for path in paths:
            subject = os.path.relpath(path, translation.path.parent)
            yield Problem(key, Place(), cause="found-setting", subject=subject)


def settings_assumed(
    guess: Guess, translation: Translation, assumed: Assumptions, bodies: Mapping[Function, Cursor]
) -> Iterator[Problem]:
    """Each stand-in once for the file, and then once for each function that rests on it."""
    definitions = {each.name: each.definition for each in guess.stand_ins}
    stated = {
        name: Problem(
            definitions.get(name, name),
            _first_use(name, translation),
            cause="assumed-setting",
            subject=name,
        )
        for name in sorted(assumed.names)
    }
    yield from sorted(stated.values(), key=lambda each: (each.place == _START, each.place[:2]))
    for function, cursor in bodies.items():
        function.stand_ins = tuple(sorted(assumed.within(cursor)))
        for name in function.stand_ins:
            yield replace(stated[name], place=function.place, function=function)


def _first_use(name: str, translation: Translation) -> Place:
    """In the file itself, or else its start."""
    text = translation.texts[str(translation.path)]
    use = re.search(rb"\b%s\b" % name.encode(), uncommented(text))
    if not use:
        return _START
    lines = text[: use.start()].decode("utf-8-sig", errors="replace").split("\n")
    return Place(len(lines), len(lines[-1]) + 1)


def explained(guess: Guess, translation: Translation, assumed: Assumptions) -> list[Error]:
    """The errors that are left, each with what a user should be told."""
    usage = Usage(translation)

    def attributed(error: Error) -> Error:
        """One that a stand-in may have caused says only that its name is undefined."""
        if error.cause or not assumed.names:
            return error
        names = [s.name for s in stand_ins.suspects(error, translation, guess.stand_ins, usage)]
        if not error.is_syntax:
            words = stand_ins.words_at(error, translation, usage) | _quoted_words(error.message)
            names += sorted(assumed.named_by(words))
        if not names or (error.is_syntax and not _is_near(error, names, translation)):
            return error
        return Error(f"'{names[0]}' is not defined", error.location, "undefined-name", names[0])

    return list(map(attributed, _with_advice(translation, usage)))


def _quoted_words(message: str) -> set[str]:
    return words_in(" ".join(message.split("'")[1::2]).encode())


def _is_near(error: Error, suspects: list[str], translation: Translation) -> bool:
    """A stand-in can upset the syntax only where it stands, or just after."""
    names = "|".join(suspects).encode()
    last_words = re.compile(rb"\b(?:%s)\b(?:\([^()]*\))?[\s*]*\w*\s*$" % names)
    texts = translation.texts_at(error.location)
    return error.location.is_in_macro() or any(
        last_words.search(t, max(0, at - 200), at) for t, at in texts
    )


def _with_advice(translation: Translation, usage: Usage) -> list[Error]:
    """A name that no host would define is a mistake, on which clang has its own advice."""
    mistakes = {
        name
        for name, errors in stand_ins.undefined_names(translation.errors).items()
        if stand_ins.is_mistake(name, errors, usage)
        or stand_ins.is_like_variable(name, errors, usage)
    }
    if not mistakes:
        return translation.errors
    with translation.spell_checked() as checked:
        advice = {e.subject: e.message for e in reversed(checked.errors) if e.subject in mistakes}
    return [
        e._replace(message=abridged(advice.get(e.subject, e.message)), cause="unknown-name")
        if e.cause == "undefined-name" and e.subject in mistakes
        else e
        for e in translation.errors
    ]
