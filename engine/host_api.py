"""What the functions of an API do, as the mapping `host_api` says."""

import re
from collections.abc import Mapping
from typing import Final, NamedTuple

from kernvet.engine.errors import KernvetError

_PARAMS: Final = {
    "create_program": ("count", "sources", "source", "file", "options"),
    "build_program": ("program", "options"),
    "create_kernel": ("program", "name"),
    "create_buffer": ("size",),
    "set_argument": ("kernel", "index", "size", "value", "buffer"),
    "launch": ("kernel", "dimensions", "global", "local"),
}
_COUNTED: Final = ("set_argument", "launch")
_BINDINGS: Final = {"setArg": "set_argument", "enqueueNDRangeKernel": "launch"}
_SIGNATURE = re.compile(r"(\w+)\(([\w\s,]*)\)")


class Role(NamedTuple):
    action: str
    positions: dict[str, int]
    """Of its arguments, by what they are for."""


def roles_of(mapping: object) -> dict[str, Role]:
    if not isinstance(mapping, dict):
        return {}
    return {name: _role(name, str(text)) for name, text in mapping.items() if text is not None}


def _role(name: str, text: str) -> Role:
    signature = _SIGNATURE.fullmatch(text.strip())
    if not signature or signature[1] not in _PARAMS:
        raise KernvetError(
            f"`host_api` gives {name} '{text}'; write one of {', '.join(_PARAMS)} with its "
            "parameters, as in 'create_kernel(program, name)'"
        )
    action, params = signature[1], signature[2].replace(",", " ").split()
    if wrong := [param for param in params if param not in ("_", *_PARAMS[action])]:
        raise KernvetError(
            f"`host_api` gives {name} the parameter '{wrong[0]}'; those of {action} are "
            f"{', '.join(_PARAMS[action])}, and _ for any other"
        )
    return Role(action, {param: position for position, param in enumerate(params)})


def written_calls(api: Mapping[str, Role]) -> dict[str, str]:
    """The names that set an argument or launch, as a host's text has them, with their actions."""
    actions = {name.rpartition("::")[2]: role.action for name, role in api.items()}
    wanted = {name: action for name, action in actions.items() if action in _COUNTED}
    return _BINDINGS | wanted
