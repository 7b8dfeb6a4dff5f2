"""What rules can name: the collections, and the fields of their rows."""

from typing import Final

from kernvet.schema.model import (
    BOOL,
    INT,
    TEXT,
    Collection,
    Field,
    Listing,
    Row,
    ValueType,
    listed,
    optional,
    row,
    uncertain,
    word,
)

_TYPE = uncertain(row("type"))
_FUNCTION, _MODULE = row("function"), row("module")
_SPACE, _STORAGE_CLASS = optional(word("space")), optional(word("storage class"))
_TYPES = listed(_TYPE, Listing("type_lists", "list_id", "type_id"))
_OPERANDS = listed(row("operand"), Listing("type_lists", "list_id"))
_NUMBERS = listed(uncertain(INT), Listing("value_lists", "list_id", "number"))


def _words(item: ValueType = TEXT) -> ValueType:
    return listed(item, Listing("value_lists", "list_id", "text"))


def _children(name: str, table: str, owner: str, doc: str, order: str = "id") -> Field:
    return Field(listed(row(name), Listing(table, owner, order=order)), doc, "id")


def _linked(name: str, table: str, owner: str, value: str, doc: str) -> Field:
    return Field(listed(row(name), Listing(table, owner, value, order=value)), doc, "id")


def _closure(
    item: ValueType, edges: tuple[str, str, str], doc: str, only: str | None = None
) -> Field:
    return Field(listed(item, Listing(*edges, order=edges[2], closure=True, only=only)), doc, "id")


def _metadata(item: ValueType, value: str, doc: str) -> Field:
    return Field(
        listed(item, Listing("function_metadata", "function_id", value, "key", "key")), doc, "id"
    )


_PLACE = {
    "file": Field(row("file"), "The file that holds it.", "file_id"),
    "line": Field(optional(INT), "Counted from 1; absent in a binary."),
    "column": Field(optional(INT), "Counted from 1; absent in a binary.", "col"),
    "label": Field(optional(TEXT), "What stands for a line in a binary."),
}
_ATTRS = Field(
    listed(TEXT, Listing("attributes", "set_id", "value", "key", "key")),
    'Attributes as text: a string without its quotes, a flag as `"true"`.',
    "attrs_id",
)
_DECORATIONS = Field(_words(word("decoration")), "Names of SPIR-V decorations.", "decorations_id")
_INDEX = Field(INT, "The position, counted from 0.", "position")
_IN_MODULE = Field(_MODULE, "The nearest module around it.", "module_id")
_IN_FUNCTION = Field(optional(_FUNCTION), "Absent outside functions.", "function_id")
_MAPPED = {
    "space": Field(uncertain(_SPACE), "Mapped by the module's target.", definition="mapped_space"),
    "storage_class": Field(
        uncertain(_STORAGE_CLASS), "Mapped by the module's target.", definition="mapped_class"
    ),
}

_FILE = {
    "path": Field(TEXT, "From the project's root, with `/` between its parts."),
    "name": Field(TEXT, "The last part of the path."),
    "folder": Field(TEXT, "The name of the folder that holds it."),
    "format": Field(word("format"), "`mlir`, `cir`, `opencl-c`, `llvm-ir` or `spirv`."),
    "variant": Field(TEXT, "The settings under which it was read, if there are several."),
    "is_old": Field(BOOL, "In a diff, whether it is of the old tree.", table="audit_files"),
    "origin": Field(row("file"), "The file that includes it, or else itself.", "unit_id"),
    "is_header": Field(BOOL, "Whether it was read because another file includes it."),
}

_MODULE_FIELDS = {
    "name": Field(optional(TEXT), "Its symbol name."),
    "op": Field(TEXT, "Such as `builtin.module` or `gpu.module`."),
    "index": Field(INT, "Its position among the modules of its file.", "ordinal"),
    "parent": Field(optional(_MODULE), "The module around it.", "parent_id"),
    "scopes": Field(
        listed(_MODULE, Listing("module_scopes", "module_id", "scope_id")),
        "Itself and the modules around it, innermost first.",
        "id",
    ),
    "attrs": _ATTRS,
    "environment": Field(
        optional(word("environment")),
        "What states its capabilities: `target_env`, or `requires` where they are binding.",
    ),
    "capabilities": Field(_words(word("capability")), "Implied ones too.", "capabilities_id"),
    "extensions": Field(_words(), "The extensions that it declares.", "extensions_id"),
    "triple": Field(optional(TEXT), "The LLVM target triple."),
    "language_version": Field(optional(INT), "Of OpenCL C: 120 for 1.2."),
    "declared_target": Field(
        optional(word("target")),
        "The target that the file gives it or a module around it.",
        definition="declared_target",
    ),
    "stated_target": Field(
        optional(word("target")),
        "The target, unless neither the file nor the user states one.",
        definition="stated_target",
    ),
    "target": Field(word("target"), "`opencl` or `vulkan`.", definition="module_target"),
    "functions": _children("function", "functions", "module_id", "Not those of inner modules."),
    "variables": _children("variable", "variables", "module_id", "Its functions' too."),
    "launches": _children("launch", "launches", "module_id", "Not those of inner modules."),
    "ops": _children("op", "ops", "module_id", "Its functions' too."),
    **_PLACE,
}

_CALL_EDGES = ("call_edges", "caller_id", "callee_id")
_FUNCTION_FIELDS = {
    "name": Field(TEXT, "Its symbol name."),
    "op": Field(TEXT, "What declares it, such as `gpu.func`."),
    "is_kernel": Field(BOOL, "Whether a host can launch it.", definition="is_kernel"),
    "module": _IN_MODULE,
    "result": Field(optional(_TYPE), "The first result; absent for `void`.", "result_id"),
    "results": Field(_TYPES, "All results.", "results_id"),
    "params": _children("param", "params", "function_id", "As declared.", "position"),
    "attrs": _ATTRS,
    "has_body": Field(BOOL, "False for a declaration."),
    "exported": Field(BOOL, "Whether a linker may match it with a function of another file."),
    "variadic": Field(BOOL, "Whether it takes more arguments than it declares.", "is_variadic"),
    "calling_convention": Field(optional(TEXT), "In LLVM's words, such as `spir_kernel`."),
    "execution_model": Field(optional(word("execution model")), "Of a SPIR-V entry point."),
    "work_group_size": Field(_NUMBERS, "The required size, or empty.", "work_group_size_id"),
    "metadata": _metadata(_words(), "list_id", "The lists as declared, whatever their lengths."),
    "metadata_kinds": _metadata(TEXT, "kind", "Of each list: `int`, `text`, `mixed` or `empty`."),
    "variables": _children("variable", "variables", "function_id", "Those that it declares."),
    "globals": _linked(
        "variable", "variable_uses", "function_id", "variable_id", "Module variables that it names."
    ),
    "ops": _children("op", "ops", "function_id", "Its own op and those inside it."),
    "calls": _children("call", "calls", "function_id", "The calls that it makes."),
    "launches": _children("launch", "launches", "kernel_id", "The launches that name it."),
    "callees": _linked("function", *_CALL_EDGES, "What it calls, once each."),
    "callers": _linked("function", "call_edges", "callee_id", "caller_id", "What calls it."),
    "reachable": _closure(_FUNCTION, _CALL_EDGES, "Itself and all that it calls, once each."),
    "cycle": Field(
        optional(listed(_FUNCTION, Listing("cycles", "cycle_id", order="id"))),
        "The functions that it calls and that call it, at any depth.",
        "cycle_id",
        table="cycles",
    ),
    "previous": Field(
        optional(_FUNCTION), "In a diff, this kernel in the old tree.", definition="previous_kernel"
    ),
    "successor": Field(
        optional(_FUNCTION), "In a diff, this kernel in the new tree.", definition="next_kernel"
    ),
    "in_cycle": Field(BOOL, "Whether it can call itself.", definition="in_cycle"),
    **_PLACE,
}

_PARAM = {
    "function": Field(_FUNCTION, "The function that declares it.", "function_id"),
    "module": Field(_MODULE, "Its function's module.", definition="module_of_param"),
    "index": _INDEX,
    "name": Field(optional(TEXT), "Absent if the input records none."),
    "type": Field(_TYPE, "With aliases and typedefs resolved.", "type_id"),
    "spelling": Field(TEXT, "Its type, as written."),
    **_MAPPED,
    "attrs": _ATTRS,
    "decorations": _DECORATIONS,
    "qualifiers": Field(_words(word("qualifier")), "Its own, not its pointee's.", "qualifiers_id"),
    "typedefs": Field(_words(), "The names that lead to its type, outermost first.", "typedefs_id"),
    "written_type": Field(
        optional(TEXT), "In OpenCL C, the name written for its type or pointee, unqualified."
    ),
    "previous": Field(
        optional(row("param")), "In a diff, itself in the old tree.", definition="previous_param"
    ),
    "successor": Field(
        optional(row("param")), "In a diff, itself in the new tree.", definition="next_param"
    ),
    "by_value": Field(BOOL, "Whether it is a pointer that stands for a struct passed by value."),
    **_PLACE,
}

_VARIABLE = {
    "name": Field(optional(TEXT), "Absent if the input records none."),
    "op": Field(TEXT, "What declares it, such as `memref.global`."),
    "type": Field(_TYPE, "Of the value held.", "type_id"),
    "pointer": Field(_TYPE, "The pointer or memref through which it is reached.", "pointer_id"),
    "space": Field(
        uncertain(_SPACE), "Mapped by the module's target.", definition="variable_space"
    ),
    "storage_class": Field(
        uncertain(_STORAGE_CLASS), "Mapped by the module's target.", definition="variable_class"
    ),
    "module": _IN_MODULE,
    "function": _IN_FUNCTION,
    "decorations": _DECORATIONS,
    "attrs": _ATTRS,
    **_PLACE,
}

_TYPE_PARTS = ("type_parts", "type_id", "part_id")
_TYPE_FIELDS = {
    "kind": Field(word("kind"), "Such as `int`, `pointer` or `struct`."),
    "spelling": Field(TEXT, "Canonical, in the notation of its format."),
    "name": Field(optional(TEXT), "Of a struct or an opaque type."),
    "bits": Field(optional(INT), "The width of a number."),
    "signed": Field(optional(BOOL), "Absent where the format does not say.", "is_signed"),
    "count": Field(optional(uncertain(INT)), "The number of elements."),
    "size": Field(uncertain(INT), "In bytes. Of a memref: that of its elements."),
    "align": Field(uncertain(INT), "In bytes."),
    "element": Field(optional(_TYPE), "Absent for an opaque pointer too.", "element_id"),
    "shape": Field(_NUMBERS, "The extents of a memref, tensor or MLIR vector.", "shape_id"),
    "dynamic_values": Field(INT, "How many sizes, strides and offsets it leaves to run time."),
    "members": _children("member", "members", "owner_id", "Of a struct or tuple.", "position"),
    "space": Field(_SPACE, "As its text states it; absent for a numbered space."),
    "storage_class": Field(_STORAGE_CLASS, "As its text states it."),
    "address_space": Field(optional(INT), "The number of a numbered space."),
    "memory_space": Field(optional(TEXT), "A memref's space as written; absent for 0."),
    "spaceless": Field(_TYPE, "The type without its memory space.", "spaceless_id"),
    "innermost": Field(_TYPE, "The type with its arrays stripped.", "innermost_id"),
    "access": Field(optional(word("access")), "Of an image or pipe."),
    "qualifiers": Field(_words(word("qualifier")), "Of what a pointer points to.", "qualifiers_id"),
    "decorations": Field(_words(), "Of a struct or array, with their values.", "decorations_id"),
    "first_file": Field(
        row("file"), "The first file that mentions it.", "file_id", table="audit_types"
    ),
    "contains": _closure(_TYPE, _TYPE_PARTS, "Itself and all that it holds by value.", "by_value"),
    "mentions": _closure(_TYPE, _TYPE_PARTS, "Itself and all that it names, at any depth."),
}

_MEMBER = {
    "owner": Field(row("type"), "The struct that has it.", "owner_id"),
    "index": _INDEX,
    "name": Field(optional(TEXT), "Absent if the input records none."),
    "type": Field(_TYPE, "Its type.", "type_id"),
    "offset": Field(uncertain(INT), "In bytes.", "byte_offset"),
    "decorations": Field(_words(), "With their values.", "decorations_id"),
}

_CALL = {
    "name": Field(optional(TEXT), "Absent for a call through a pointer."),
    "caller": _IN_FUNCTION,
    "function": _IN_FUNCTION,
    "module": _IN_MODULE,
    "declaration": Field(optional(_FUNCTION), "What the name means in its file.", "declaration_id"),
    "callee": Field(
        optional(_FUNCTION),
        "The definition, in any file; absent if unresolved.",
        definition="callee",
    ),
    "args": Field(uncertain(_OPERANDS), "What it passes.", "args_id"),
    "results": Field(uncertain(_TYPES), "What it expects back.", "results_id"),
    "calling_convention": Field(optional(TEXT), "In LLVM's words."),
    **_PLACE,
}

_LAUNCH = {
    "reference": Field(TEXT, "Such as `@kernels::@saxpy`."),
    "module": _IN_MODULE,
    "container": Field(_MODULE, "The nearest `builtin.module`.", "container_id"),
    "function": _IN_FUNCTION,
    "holder": Field(optional(TEXT), "The op that the reference's first name resolves to."),
    "kernel": Field(optional(_FUNCTION), "What the reference resolves to.", "kernel_id"),
    "args": _children("argument", "launch_args", "launch_id", "Not sizes or tokens.", "position"),
    **_PLACE,
}

_ARGUMENT = {
    "launch": Field(row("launch"), "The launch that passes it.", "launch_id"),
    "module": Field(_MODULE, "Its launch's module.", definition="module_of_argument"),
    "function": Field(optional(_FUNCTION), "Its launch's function.", definition="host_of_argument"),
    "index": _INDEX,
    "type": Field(_TYPE, "On the host's side.", "type_id"),
    "param": Field(optional(row("param")), "The kernel's parameter at this position.", "param_id"),
    **_MAPPED,
    **_PLACE,
}

_OP = {
    "name": Field(TEXT, "Such as `memref.load`."),
    "function": _IN_FUNCTION,
    "module": _IN_MODULE,
    "parent": Field(optional(row("op")), "The op whose region holds it.", "parent_id"),
    "attrs": _ATTRS,
    "types": Field(_TYPES, "The types that its text mentions.", "types_id"),
    "operands": Field(_OPERANDS, "The values that it uses.", "operands_id"),
    "results": Field(_TYPES, "Unknown for a custom syntax of an unknown dialect.", "results_id"),
    "introduces": Field(_TYPES, "Of its results, block arguments and attributes.", "introduces_id"),
    **_PLACE,
}

_PROBLEM = {
    "message": Field(TEXT, "What went wrong."),
    "function": _IN_FUNCTION,
    "param": Field(optional(row("param")), "The parameter that it is about.", "param_id"),
    "cause": Field(
        optional(word("cause")), "`undefined-name`, `missing-header` or `lost-instructions`."
    ),
    "subject": Field(optional(TEXT), "That name or header."),
    **_PLACE,
}

_REQUIREMENT = {
    "what": Field(TEXT, "The instruction, type, storage class or built-in that is used."),
    "capabilities": Field(_words(word("capability")), "Any one is enough.", "capabilities_id"),
    "module": _IN_MODULE,
    "function": _IN_FUNCTION,
    **_PLACE,
}

_DIRECTIVE = {
    "text": Field(TEXT, "From the word `kernvet` to the end of the comment."),
    "applies_to": Field(INT, "The line of code that it stands on or before."),
    **_PLACE,
}

_LIMIT = "Absent if the profile leaves it out."
_DEVICE = {
    "name": Field(TEXT, "The profile's name."),
    "profile": Field(optional(word("profile")), "`FULL_PROFILE` or `EMBEDDED_PROFILE`."),
    "local_mem_size": Field(optional(INT), _LIMIT),
    "max_constant_buffer_size": Field(optional(INT), _LIMIT),
    "max_constant_args": Field(optional(INT), _LIMIT),
    "max_parameter_size": Field(optional(INT), _LIMIT),
    "max_work_group_size": Field(optional(INT), _LIMIT),
    "extensions": Field(
        optional(listed(TEXT, Listing("constants", "owner_id", "text"))), _LIMIT, "extensions_id"
    ),
}

ROWS: Final = {
    "file": Row("files", "A file that was read.", _FILE, "path"),
    "module": Row("modules", "A scope of functions and variables.", _MODULE_FIELDS, "name"),
    "function": Row("functions", "A kernel, a helper or a declaration.", _FUNCTION_FIELDS, "name"),
    "param": Row("params", "A function's parameter.", _PARAM, "name"),
    "variable": Row("variables", "A variable or an allocation.", _VARIABLE, "name"),
    "type": Row("types", "A type. Equal types are one row.", _TYPE_FIELDS, "spelling"),
    "member": Row("members", "A member of a struct.", _MEMBER, "name"),
    "call": Row("calls", "A call of a function.", _CALL, "name"),
    "launch": Row("launches", "A `gpu.launch_func`.", _LAUNCH, "reference"),
    "argument": Row("launch_args", "An argument of a launch.", _ARGUMENT, "index"),
    "op": Row("ops", "An op or instruction.", _OP, "name"),
    "operand": Row(
        "type_lists",
        "A value that an op or call uses.",
        {"index": _INDEX, "type": Field(_TYPE, "Its type.", "type_id")},
        "type",
    ),
    "problem": Row("problems", "A part of a file that could not be read.", _PROBLEM, "message"),
    "requirement": Row("requirements", "A use that needs a capability.", _REQUIREMENT, "what"),
    "directive": Row("directives", "A comment that speaks to kernvet.", _DIRECTIVE, "text"),
    "device": Row("devices", "A device profile.", _DEVICE, "name"),
}

COLLECTIONS: Final = {
    "files": Collection("file", "The files that were read."),
    "modules": Collection("module", "All modules, at any depth."),
    "functions": Collection("function", "All functions, declarations too."),
    "kernels": Collection("function", "The functions that are kernels.", "is_kernel"),
    "params": Collection("param", "The parameters of all functions."),
    "variables": Collection("variable", "All variables."),
    "types": Collection("type", "The types that the files mention, at any depth."),
    "calls": Collection("call", "All calls."),
    "launches": Collection("launch", "All launches."),
    "ops": Collection("op", "All ops."),
    "problems": Collection("problem", "What the readers could not read."),
    "requirements": Collection("requirement", "What SPIR-V modules use that needs a capability."),
    "directives": Collection("directive", "Comments that speak to kernvet."),
    "devices": Collection("device", "The device profiles."),
}

SETTINGS: Final = {
    "requested_target": Field(optional(word("target")), "From `--target` or `target:`."),
    "forced_target": Field(optional(word("target")), "`opencl` during `run`; otherwise absent."),
}
