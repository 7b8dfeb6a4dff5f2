"""`kernvet rules schema`: the shape of a rules file, for editors. Expressions are text to it."""

import json

from kernvet.engine.findings import SEVERITIES
from kernvet.engine.ir.build import STANDARDS
from kernvet.engine.rules.loading import RULE_ID
from kernvet.engine.rules.profiles import LIMITS, OPENCL_PROFILES, VERSION, builtin_profiles
from kernvet.engine.rules.ruleset import LONGEST_TIME_LIMIT, TARGETS

Schema = dict[str, object]

_TEXT: Schema = {"type": "string"}
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}


def _some(item: Schema, description: str) -> Schema:
    """A single value counts as a list of one."""
    shapes = [{"type": "array", "items": item}, item, {"type": "null"}]
    return {"description": description, "anyOf": shapes}


def _keys(properties: dict[str, Schema], *required: str) -> Schema:
    closed: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return closed | ({"required": list(required)} if required else {})


def _named(value: Schema, description: str) -> Schema:
    return {"description": description, "type": ["object", "null"], "additionalProperties": value}


def _text(description: str) -> Schema:
    return _SCALAR | {"description": description}


_STEP = {
    "at": _text("The row that places the step. If it is absent, the step is left out."),
    "message": _text("What happens there, with {expressions} in braces."),
}
_CASE: dict[str, Schema] = {
    "severity": {
        "description": "A severity, or a choice such as `warning if k.file.is_header else error`.",
        # To YAML 1.1, `off` is false.
        "anyOf": [{"enum": [*SEVERITIES, "off", False]}, {"type": "string", "pattern": r"\bif\b"}],
    },
    "for": _text("The rows to check, such as `k in kernels, p in k.params`."),
    "where": _text("Leaves out the rows for which it is false."),
    "require": _text("What must hold. Each row for which it is false is a finding."),
    "message": _text("What is wrong, with {expressions} in braces."),
    "help": _text("What to do about it, with {expressions} in braces."),
    "at": _text("The row that places the finding. By default, the first of `for`."),
    "related": _text("Another row, whose place is shown too."),
    "steps": _some(_keys(_STEP, *_STEP), "The places that lead to the fault, in order."),
}
_RULE = _keys(_CASE | {"cases": _named(_keys(_CASE), "Variants, each with the keys that differ.")})
_RULE_IDS: Schema = {"propertyNames": {"pattern": f"^{RULE_ID}$"}}
_SOURCES = {
    "glob": _some(_TEXT, "The files that this entry is for. The first entry that matches applies."),
    "include": _some(_TEXT, "Folders with headers."),
    "prelude": _some(_TEXT, "Files that are read before each of these."),
    "std": _some({"enum": list(STANDARDS)}, "Versions of OpenCL C. A file is read under each."),
    "defines": _some({"type": "object"}, "Sets of macros. A file is read under each."),
    "undefine": _some(_TEXT, "Macros that these files are read without."),
    "assumed": _some(_TEXT, "Those of `defines` whose values are only stand-ins."),
    "arch": _some(_TEXT, "What CUDA and HIP are compiled for. A file is read under each."),
}
_SIZE: Schema = {"type": "integer", "minimum": 1}
_LAUNCHES = {
    "glob": _some(_TEXT, "The files that this entry is for. Every entry that matches applies."),
    "kernel": _text("A kernel's name, in which * stands for any text. By default, all."),
    "block": _some(_SIZE, "The work-items in a group, along x, y and z."),
    "grid": _some(_SIZE, "The work-groups, likewise."),
}
_PROFILE: dict[str, Schema] = {
    "name": _text("What findings call the device."),
    "profile": {"enum": list(OPENCL_PROFILES)},
    "opencl_c_version": {"type": ["number", "string"], "pattern": f"^{VERSION}$"},
    **{limit: {"type": "integer", "minimum": 0} for limit in LIMITS},
    "extensions": _some(_TEXT, "Such as cl_khr_fp64."),
    "features": _some(_TEXT, "Of OpenCL C 3.0, such as __opencl_c_images."),
    "macros": _named(_SCALAR, "What else its compiler predefines."),
}
_SUPPRESS = {
    "glob": _some(_TEXT, "The files."),
    "rules": _some(_TEXT, "The rules that are not reported there."),
    "function": _some(_TEXT, "Only in these functions."),
    "reason": _text("Why."),
}


def rules_schema() -> str:
    sections: dict[str, Schema] = {
        "version": {"enum": [1, "1"]},
        "extends": _some(_TEXT | {"examples": ["builtin"]}, "`builtin`, or other rules files."),
        "target": {"description": "For modules that name none.", "enum": list(TARGETS)},
        "exclude": _some(_TEXT, "Files that are not read, as in .gitignore."),
        "sources": _some(_keys(_SOURCES, "glob"), "How OpenCL C, CUDA and HIP are built."),
        "launches": _some(_keys(_LAUNCHES, "glob", "block"), "How kernels are launched."),
        "profiles": _some(_TEXT | {"examples": list(builtin_profiles())}, "Device profiles."),
        "suppress": _some(_keys(_SUPPRESS, "glob", "rules"), "Findings that are accepted."),
        "compile_commands": {"description": "The hosts' compile database.", "type": "string"},
        "time_limit": {
            "description": "The seconds that one rule or query may take.",
            "type": "integer",
            "minimum": 1,
            "maximum": LONGEST_TIME_LIMIT,
        },
        "mappings": _named({}, "Tables. Single entries override those that are inherited."),
        "define": _named(_SCALAR, "Named expressions, such as `size(p): p.type.size`."),
        "rules": _named(_RULE, "The rules of `audit`, by id.") | _RULE_IDS,
        "diff": _named(_RULE, "The rules of `diff`, by id.") | _RULE_IDS,
    }
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "kernvet rules"}
    profile = {"definitions": {"profile": _keys(_PROFILE)}}
    return json.dumps(head | _keys(sections) | profile, indent=2) + "\n"
