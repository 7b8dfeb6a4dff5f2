"""What rules can name: the collections, and the fields of their rows.

This is the one declaration of a fact. Its column, the way that it is filled from the IR, and its
line in the docs all follow from it.
"""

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
_NUMBERS = listed(uncertain(INT), Listing("value_lists", "list_id", "number"))


def _words(item: ValueType = TEXT) -> ValueType:
    return listed(item, Listing("value_lists", "list_id", "text"))


def _rows(name: str) -> ValueType:
    return listed(row(name), Listing("value_lists", "list_id", "number"))


def _type(doc: str, column: str = "type_id", attribute: str | None = None) -> Field:
    unread = "a type could not be read, so mend the errors of its file, or define its macros"
    return Field(_TYPE, doc, column, attribute=attribute, unknown_when=unread)


def _analysed(
    type_: ValueType, doc: str, column: str, table: str, attribute: str | None = None
) -> Field:
    skimmed = "the code has an op or a callee that is not understood, so lower or define that"
    return Field(type_, doc, column, table=table, attribute=attribute, unknown_when=skimmed)


def _launched(doc: str, column: str) -> Field:
    varying = "a launch size is left to run time"
    return Field(_NUMBERS, doc, column, table="launch_sizes", unknown_when=varying)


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
    "line": Field(optional(INT), "Counted from 1; absent in a binary.", attribute="place.line"),
    "column": Field(optional(INT), "Likewise.", "col", attribute="place.column"),
    "label": Field(optional(TEXT), "What stands for a line in a binary.", attribute="place.label"),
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
    "format": Field(
        word("format"),
        "`mlir`, `cir`, `opencl-c`, `cuda`, `hip`, `llvm-ir` or `spirv`; of a host, `c`, `c++` or "
        "`python`.",
    ),
    "variant": Field(TEXT, "The settings under which it was read, if there are several."),
    "host_options": Field(optional(TEXT), "The `options` of the handles that this reading is for."),
    "is_old": Field(BOOL, "In a diff, whether it is of the old tree.", table="audit_files"),
    "origin": Field(row("file"), "The file that includes it, or else itself.", "unit_id"),
    "is_header": Field(BOOL, "Whether it was read because another file includes it."),
    "dialects": Field(_words(), "Of its ops, in MLIR and ClangIR.", "dialects_id"),
    "types": Field(
        listed(_TYPE, Listing("unit_types", "unit_id", "type_id", "type_id")),
        "Those that its `origin` mentions, with its headers and at any depth.",
        "unit_id",
    ),
    "is_supported": Field(BOOL, "Whether kernvet reads its language."),
    "other_devices": Field(
        _words(), "The profiles that this reading is not for.", "other_devices_id"
    ),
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
    "occurrence": Field(
        INT, "How many before it in its file have its name, module name and execution model."
    ),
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
    "max_work_items": Field(optional(INT), "The bound that `__launch_bounds__` puts on a block."),
    "is_whole": Field(
        BOOL, "Whether it and all that it calls were read in full.", definition="is_read_whole"
    ),
    "work_group_size": Field(
        _NUMBERS,
        "The required size, or empty.",
        "work_group_size_id",
        unknown_when="a required size rests on an undefined name, so define that",
    ),
    "metadata": _metadata(_words(), "list_id", "The lists as declared, whatever their lengths."),
    "metadata_kinds": _metadata(TEXT, "kind", "Of each list: `int`, `text`, `mixed` or `empty`."),
    "variables": _children("variable", "variables", "function_id", "Those that it declares."),
    "globals": _linked(
        "variable", "variable_uses", "function_id", "variable_id", "Module variables that it names."
    ),
    "ops": _children("op", "ops", "function_id", "Its own op and those inside it."),
    "calls": _children("call", "calls", "function_id", "The calls that it makes."),
    "launches": _children("launch", "launches", "kernel_id", "Those in its file that name it."),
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
    "is_settled": Field(
        uncertain(BOOL),
        "True, or unknown if its text rests on a stand-in.",
        unknown_when="the code rests on a stand-in, so define what `assumed-setting` lists",
    ),
    "in_cycle": Field(BOOL, "Whether it can call itself.", definition="in_cycle"),
    **_PLACE,
}

_PARAM = {
    "function": Field(_FUNCTION, "The function that declares it.", "function_id"),
    "module": Field(_MODULE, "Its function's module.", definition="module_of_param"),
    "index": _INDEX,
    "name": Field(optional(TEXT), "Absent if the input records none."),
    "type": _type("With aliases and typedefs resolved."),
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
    "is_read": _analysed(
        uncertain(BOOL), "Of what it points to, here or in a callee.", "is_read", "param_uses"
    ),
    "is_written": _analysed(uncertain(BOOL), "Likewise.", "is_written", "param_uses"),
    **_PLACE,
}

_VARIABLE = {
    "name": Field(optional(TEXT), "Absent if the input records none."),
    "op": Field(TEXT, "What declares it, such as `memref.global`."),
    "type": _type("Of the value held."),
    "pointer": _type("The pointer or memref through which it is reached.", "pointer_id"),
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
    "count": Field(optional(uncertain(INT)), "The number of elements.", is_natural=True),
    "size": Field(
        uncertain(INT),
        "In bytes. Of a memref: that of its elements.",
        unknown_when="a size is left to run time or its type is opaque, so make it static",
        is_natural=True,
    ),
    "align": Field(uncertain(INT), "In bytes."),
    "element": Field(optional(_TYPE), "Absent for an opaque pointer too.", "element_id"),
    "shape": Field(_NUMBERS, "The extents of a memref, tensor or MLIR vector.", "shape_id"),
    "dynamic_values": Field(
        INT, "How many sizes, strides and offsets it leaves to run time.", is_natural=True
    ),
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
    "type": _type("Its type."),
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
    "args": Field(
        uncertain(listed(row("call_argument"), Listing("type_lists", "list_id"))),
        "What it passes.",
        "args_id",
    ),
    "results": Field(uncertain(_TYPES), "What it expects back.", "results_id"),
    "calling_convention": Field(optional(TEXT), "In LLVM's words."),
    **_PLACE,
}

_UNFOLLOWED = "the host's code could not be followed, so name its wrappers in `host_api`"
_HANDLES = Field(
    uncertain(_rows("handle")),
    "In an OpenCL host, the kernel objects that it may be for.",
    "handles_id",
    unknown_when=_UNFOLLOWED,
)

_HANDLE = {
    "name": Field(optional(TEXT), "The kernel that it asks for; absent if that is unknown."),
    "sources": Field(
        uncertain(_words()),
        "The paths of the files that hold its program.",
        "sources_id",
        unknown_when="the program's source was not found among the audited files",
    ),
    "options": Field(optional(TEXT), "Those that apply to its program; absent if unknown."),
    "is_exact": Field(BOOL, "Whether all of its program's sources and macros are known."),
    "is_fixed": Field(BOOL, "Whether no macro can change its kernel's parameters, or supply it."),
    **_PLACE,
}

_LAUNCH = {
    "reference": Field(TEXT, "Such as `@kernels::@saxpy`."),
    "module": _IN_MODULE,
    "container": Field(_MODULE, "The nearest `builtin.module`.", "container_id"),
    "function": _IN_FUNCTION,
    "holder": Field(optional(TEXT), "The op that the reference's first name resolves to."),
    "declaration": Field(
        optional(_FUNCTION),
        "What the reference means in its file.",
        "kernel_id",
        attribute="kernel",
    ),
    "kernel": Field(
        optional(_FUNCTION),
        "That, or the first that its handles may be.",
        definition="kernel_of_launch",
    ),
    "args": _children("argument", "launch_args", "launch_id", "Not sizes or tokens.", "position"),
    "grid": _launched("Work-groups along x, y and z.", "grid_id"),
    "block": _launched("Work-items in each group, likewise.", "block_id"),
    "local_bytes": Field(
        uncertain(INT),
        "The local memory that it adds to the kernel's own.",
        unknown_when="a size is left to run time",
        is_natural=True,
    ),
    "handles": _HANDLES,
    "given": Field(
        uncertain(_NUMBERS),
        "In an OpenCL host, the indexes of the arguments that some path has set.",
        "given_id",
        unknown_when=_UNFOLLOWED,
    ),
    **_PLACE,
}

_ARGUMENT = {
    "launch": Field(optional(row("launch")), "The first launch that passes it.", "launch_id"),
    "module": Field(optional(_MODULE), "Its launch's module.", definition="module_of_argument"),
    "function": Field(optional(_FUNCTION), "Its launch's function.", definition="host_of_argument"),
    "index": Field(uncertain(INT), _INDEX.doc, "position", unknown_when=_UNFOLLOWED),
    "type": _type("On the host's side."),
    "size": Field(uncertain(INT), "The bytes that the host gives.", unknown_when=_UNFOLLOWED),
    "passing": Field(
        optional(TEXT),
        "In an OpenCL host: `value`, `buffer`, `local` or `sampler`. In CUDA: `heap` or `stack`.",
    ),
    "handles": _HANDLES,
    "kernel": Field(
        optional(_FUNCTION), "The first that it may be for.", definition="kernel_of_argument"
    ),
    "declaration": Field(
        optional(row("param")),
        "Its parameter, if that is in its file.",
        "param_id",
        attribute="param",
    ),
    "param": Field(
        optional(row("param")), "The kernel's at this position.", definition="param_of_argument"
    ),
    **_MAPPED,
    **_PLACE,
}

_OP = {
    "name": Field(word("op"), "Such as `memref.load`."),
    "kind": Field(word("op kind"), "What it does, in every format.", table="op_kinds"),
    "function": _IN_FUNCTION,
    "module": _IN_MODULE,
    "parent": Field(optional(row("op")), "The op whose region holds it.", "parent_id"),
    "attrs": _ATTRS,
    "types": Field(_TYPES, "The types that its text mentions.", "types_id"),
    "operands": _children("operand", "operands", "op_id", "The values that it uses.", "position"),
    "results": Field(
        _TYPES,
        "Unknown for a custom syntax of an unknown dialect.",
        "results_id",
        attribute="result_types",
    ),
    "introduces": Field(_TYPES, "Of its results, block arguments and attributes.", "introduces_id"),
    "guards": _analysed(
        uncertain(_rows("operand")),
        "The conditions that decide whether or how often it runs in its function.",
        "guards_id",
        "op_guards",
    ),
    "users": _analysed(_rows("op"), "The ops that use its results.", "users_id", "op_users"),
    "param": _analysed(
        optional(uncertain(row("param"))),
        "The parameter whose memory a load, store or atomic touches.",
        "param_id",
        "op_accesses",
        "accessed",
    ),
    "variable": _analysed(
        optional(uncertain(row("variable"))),
        "Or else the variable.",
        "variable_id",
        "op_accesses",
        "accessed",
    ),
    "pointer": _analysed(
        optional(_TYPE),
        "The type through which that is reached.",
        "pointer_id",
        "op_accesses",
        "accessed_pointer",
    ),
    "space": Field(uncertain(_SPACE), "Of that memory.", definition="accessed_space"),
    **_PLACE,
    "end_line": Field(optional(INT), "Where its text ends; absent in a binary."),
    "end_column": Field(optional(INT), "Just past its text.", "end_col"),
}

_OPERAND = {
    "op": Field(row("op"), "The op that uses it.", "op_id"),
    "index": _INDEX,
    "type": _type("Its type."),
    "definition": _analysed(
        optional(row("op")), "The op that computes it.", "definition_id", "operand_definitions"
    ),
    "sources": _analysed(
        listed(row("op"), Listing("op_inputs", "op_id", "input_id", "input_id", closure=True)),
        "The ops on which its value depends, at any depth, through private variables too.",
        "definition_id",
        "operand_definitions",
    ),
    "constant": _analysed(
        optional(INT), "Its value, if that is always one integer.", "constant", "operand_constants"
    ),
    "varies_with": _analysed(
        uncertain(_words(word("dimension"))),
        "Those of `x`, `y` and `z` along which it can differ within a work-group.",
        "varies_with_id",
        "operand_variation",
    ),
}

_KERNEL = Field(_FUNCTION, "The kernel that was run.", "kernel_id")
_SEARCH = {
    "kernel": _KERNEL,
    "function": Field(_FUNCTION, "The same.", "kernel_id"),
    "is_finished": Field(
        uncertain(BOOL),
        "True, or unknown if it gave up.",
        unknown_when="the search gave up, so the rest of this kernel was not checked",
    ),
    "reason": Field(optional(TEXT), "Why it gave up."),
    **_PLACE,
}

_EVENT = {
    "work_item": Field(TEXT, "Such as `work-item 1 of work-group 2`."),
    "action": Field(TEXT, "`read`, `write`, `atomic read`, `atomic write`, `branch` or `call`."),
    "text": Field(optional(TEXT), "Of a branch: its condition, as written."),
    "function": _IN_FUNCTION,
    **_PLACE,
}

_WITNESS = {
    "kernel": _KERNEL,
    "function": _IN_FUNCTION,
    "work_item": Field(TEXT, "The one that is at this place.", attribute="event.work_item"),
    "action": Field(TEXT, "What it does: as of an event, or `wait`.", attribute="event.action"),
    "block": Field(_NUMBERS, "The size of the work-groups.", "block_id"),
    "is_block_known": Field(BOOL, "False if some of that is assumed."),
    "assumed_dimensions": Field(
        _words(word("dimension")),
        "Those along which it needs more than one work-item or group, and no launch says so.",
        "assumed_dimensions_id",
    ),
    "tried": Field(_words(), "The values that it needs, such as `n = 1`.", "tried_id"),
    "depends_on_data": Field(BOOL, "Whether it needs a branch on loaded data to go one way."),
    **_PLACE,
}

_DIVERGENCE = {
    **_WITNESS,
    "other": Field(row("event"), "Where another work-item goes another way.", "other_id"),
    "ids": Field(_words(), "The ids on which that depends.", "ids_id"),
    "has_exited": Field(BOOL, "Whether the other returns, rather than wait at another barrier."),
    "is_early_return": Field(
        BOOL, "Whether it is of the same group, and may leave by a `return` in the kernel's text."
    ),
    "is_loop": Field(BOOL, "Whether they diverge at a loop's condition."),
    "is_rounded_up": Field(BOOL, "Whether it is a global id, and the host rounds its range up."),
}

_CONFLICT = {
    **_WITNESS,
    "other": Field(row("event"), "The access that nothing orders with this write.", "other_id"),
    "element": Field(TEXT, "Such as `tile[3]`."),
    "space": Field(word("space"), "`local` or `global`."),
    "subgroup_width": Field(optional(INT), "The narrowest sub-group that would hold both."),
    "has_subgroup_barrier": Field(BOOL, "Whether a sub-group's barrier or shuffle lies between."),
    "has_barrier": Field(BOOL, "Whether a barrier lies between, whose fence is for another space."),
    "is_volatile": Field(BOOL, "Whether both accesses are."),
}

_OVERRUN = {
    **_WITNESS,
    "memory": Field(TEXT, "The name of the variable or parameter."),
    "index": Field(INT, "The index that is out of range.", "position"),
    "length": Field(INT, "The length of that range."),
    "unit": Field(TEXT, "What both count: `element` or `byte`."),
    "is_outside": Field(BOOL, "False if it only leaves one row or member for another."),
}

_PROBLEM = {
    "message": Field(TEXT, "What went wrong."),
    "function": _IN_FUNCTION,
    "param": Field(optional(row("param")), "The parameter that it is about.", "param_id"),
    "cause": Field(
        optional(word("cause")),
        "`undefined-name`, `missing-header`, `missing-feature`, `newer-version`, `skipped-kernel`, "
        "`assumed-setting`, `found-setting`, `unknown-name`, "
        "`lost-instructions` or `unsupported-language`; of a string, `unread-string`, `template` "
        "or `fragment`; in CUDA and HIP, `host-code`, `unread-kernel`, `unread-launch` or "
        "`unread-code`.",
    ),
    "subject": Field(optional(TEXT), "That name, header, feature, version, kernel or language."),
    "device": Field(optional(TEXT), "The profile under which it arises."),
    **_PLACE,
}

_WARNING = {
    "option": Field(TEXT, "clang's name for it, such as `return-type`.", "option_name"),
    "message": Field(TEXT, "In clang's words."),
    "function": _IN_FUNCTION,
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
    "opencl_c_version": Field(optional(INT), "The newest that it knows: 120 for 1.2."),
    "features": Field(
        optional(listed(TEXT, Listing("constants", "owner_id", "text"))), _LIMIT, "features_id"
    ),
    "macros": Field(
        listed(TEXT, Listing("constants", "owner_id", "text", "key", "key")),
        "Those that the profile states, by name.",
        "macros_id",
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
    "launch": Row("launches", "A launch of a kernel.", _LAUNCH, "reference"),
    "argument": Row("launch_args", "A value that a host gives a kernel.", _ARGUMENT, "index"),
    "handle": Row("handles", "A kernel object of an OpenCL host.", _HANDLE, "name"),
    "op": Row("ops", "An op or instruction.", _OP, "name"),
    "operand": Row("operands", "A value that an op uses.", _OPERAND, "type"),
    "call_argument": Row(
        "type_lists",
        "A value that a call passes.",
        {"index": _INDEX, "type": _type("Its type.")},
        "type",
    ),
    "search": Row("searches", "The search of one kernel for witnesses.", _SEARCH, "kernel"),
    "divergence": Row("divergences", "A barrier that only some reach.", _DIVERGENCE, "work_item"),
    "conflict": Row("conflicts", "A write that races with an access.", _CONFLICT, "element"),
    "overrun": Row("overruns", "An access out of bounds.", _OVERRUN, "memory"),
    "event": Row("events", "What the second work-item of a witness does.", _EVENT, "work_item"),
    "problem": Row("problems", "A part of a file that could not be read.", _PROBLEM, "message"),
    "warning": Row("warnings", "A warning of the compiler.", _WARNING, "message"),
    "requirement": Row("requirements", "A use that needs a capability.", _REQUIREMENT, "what"),
    "directive": Row("directives", "A comment that speaks to kernvet.", _DIRECTIVE, "text"),
    "device": Row("devices", "A device profile.", _DEVICE, "name"),
}

COLLECTIONS: Final = {
    "files": Collection("file", "The files that were read.", "is_supported"),
    "modules": Collection("module", "All modules, at any depth."),
    "functions": Collection("function", "All functions, declarations too."),
    "kernels": Collection("function", "The functions that are kernels.", "is_kernel"),
    "params": Collection("param", "The parameters of all functions."),
    "variables": Collection("variable", "All variables."),
    "types": Collection("type", "The types that the files mention, at any depth."),
    "calls": Collection("call", "All calls."),
    "launches": Collection("launch", "All launches."),
    "arguments": Collection("argument", "What hosts give kernels, even where no launch is found."),
    "handles": Collection("handle", "The kernel objects that OpenCL hosts create."),
    "ops": Collection("op", "All ops."),
    "searches": Collection("search", "One for each kernel."),
    "divergences": Collection("divergence", "The divergent barriers that have a witness."),
    "conflicts": Collection("conflict", "The data races that have one."),
    "overruns": Collection("overrun", "The accesses out of bounds that have one."),
    "problems": Collection("problem", "What the readers could not read."),
    "warnings": Collection("warning", "What clang warns of."),
    "requirements": Collection("requirement", "What SPIR-V modules use that needs a capability."),
    "directives": Collection("directive", "Comments that speak to kernvet."),
    "devices": Collection("device", "The device profiles."),
}

SETTINGS: Final = {
    "requested_target": Field(optional(word("target")), "From `--target` or `target:`."),
    "forced_target": Field(optional(word("target")), "`opencl` during `run`; otherwise absent."),
}
