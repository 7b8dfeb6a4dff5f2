"""Arrays of other libraries, as NumPy sees them through DLPack or the buffer protocol."""

import ctypes
from collections.abc import Sequence
from typing import Any, Final

import ml_dtypes
import numpy as np

from kernvet.engine.runtime.dtypes import Mismatch

# From dlpack.h: the codes of two types, and where each kind of capsule holds that of its tensor.
_UINT, _BFLOAT = 1, 4
_CODE_OFFSETS: Final = {b"dltensor": 20, b"dltensor_versioned": 52}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def as_numpy(value: Any) -> Any:
    """What is no array stays as it is."""
    if isinstance(value, np.ndarray | np.generic):
        return value
    if hasattr(value, "__dlpack__"):
        return _from_dlpack(value)
    try:
        view = memoryview(value)
    except TypeError:
        return value
    try:
        return np.asarray(view)
    except (ValueError, RuntimeError) as error:
        raise Mismatch(f"NumPy cannot read its buffer: {error}") from None


def _from_dlpack(tensor: Any) -> Any:
    try:
        array = np.from_dlpack(exporter := _Relabelled(tensor))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Mismatch(f"it cannot be read in the host's memory through DLPack: {error}") from None
    return array.view(ml_dtypes.bfloat16) if exporter.is_bfloat else array


class _Relabelled:
    """NumPy refuses a tensor of bfloat16, so this one passes for unsigned integers."""

    def __init__(self, tensor: Any) -> None:
        self._tensor, self.is_bfloat = tensor, False

    def __dlpack_device__(self) -> Sequence[int]:
        return tuple(self._tensor.__dlpack_device__())

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        code = type_code(capsule)
        if code.value == _BFLOAT:
            code.value, self.is_bfloat = _UINT, True
        return capsule


def type_code(capsule: object) -> ctypes.c_uint8:
    name = _capsule_name(capsule)
    return ctypes.c_uint8.from_address(_capsule_pointer(capsule, name) + _CODE_OFFSETS[name])
