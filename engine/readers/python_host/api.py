"""What pyopencl's functions and methods do to programs and kernels."""

from collections.abc import Hashable

from kernvet.engine.ir.hosts import HOLE
from kernvet.engine.ir.program import Place
from kernvet.engine.readers.python_host import arrays, sizes, standard
from kernvet.engine.readers.python_host.heap import Heap
from kernvet.engine.readers.python_host.uses import DTYPES, OPTIONS, Uses
from kernvet.engine.readers.python_host.values import (
    NONE,
    UNKNOWN,
    Array,
    Call,
    Code,
    DataType,
    DeviceArray,
    External,
    KernelObject,
    Method,
    ProgramObject,
    Resource,
    Value,
    constant,
    integer_of,
    join,
    literal,
    one,
    only,
)

_PROGRAM_MEMBERS = frozenset(
    """all_kernels binaries binary_sizes build compile context devices from_int_ptr get_build_info
    get_info il int_ptr kernel_names num_devices num_kernels reference_count source
    scope_global_ctors_present scope_global_dtors_present set_specialization_constant""".split()
)
_MEMORY = "Image create_image image_from_array GLBuffer GLTexture GLRenderBuffer SVM Pipe".split()
_KERNEL_METHODS = ("set_arg", "set_args", "set_scalar_arg_dtypes", "set_arg_types")
_PROBED = "has optional kernels"


class Api:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.uses = Uses(heap)

    def attribute(self, owner: Hashable, name: str, place: Place) -> Value:
        match owner:
            case External(module):
                return one(External(f"{module}.{name}"))
            case ProgramObject() if name not in _PROGRAM_MEMBERS and not name.startswith("_"):
                is_assigned = self._heap.load(owner, name) is not None
                return UNKNOWN if is_assigned else self._kernel(owner, name, place)
            case DeviceArray(like) if name in ("data", "base_data"):
                return one(Resource("buffer", like.buffer_size))
            case DeviceArray(array) | (Array() as array) if found := arrays.attribute(array, name):
                return found
            case DataType(dtype) if name == "itemsize":
                return constant(dtype.itemsize)
            case DataType() if name == "type":
                return one(owner)
        return one(Method(owner, name))

    def call(self, callee: Value, call: Call) -> Value | None:
        """`None` for an unknown callee, which may do anything with its arguments."""
        methods = [each for each in callee if isinstance(each, Method)]
        names = {each.name for each in methods}
        if len(methods) == len(callee) and len(names) == 1 and names <= {*_KERNEL_METHODS}:
            return self._set(join(one(each.owner) for each in methods), names.pop(), call)
        if any(isinstance(each, KernelObject) for each in callee):
            self.uses.set_all(callee, call, call.args[3:], sizes.of_call(call))
            return UNKNOWN
        results = [self._call(each, call) for each in callee]
        known = [result for result in results if result is not None]
        return join(known) if known and len(known) == len(results) else None

    def probe(self, owner: Value) -> None:
        """The host asks whether it has a kernel, and so copes without."""
        for program in owner:
            if isinstance(program, ProgramObject):
                self._heap.store(program, _PROBED, NONE)

    def _call(self, callee: Hashable, call: Call) -> Value | None:
        match callee:
            case External(name):
                for library in self._function, arrays.called, standard.called:
                    if (result := library(name, call)) is not None:
                        return result
            case DataType(dtype) if dtype.names is None:
                return arrays.converted(call.get(0), dtype)
            case Method(ProgramObject() as program, "build"):
                options = standard.options_of(call.get(0, "options", NONE))
                self._heap.store(program, OPTIONS, constant(options))
                return one(program)
            case Method(Array() as array, "astype"):
                return one(Array(arrays.dtype_of(call.get(0, "dtype")), array.shape))
            case Method(owner, name):
                return standard.method(owner, name, call)
        return None

    def _function(self, name: str, call: Call) -> Value | None:
        package, _, name = name.partition(".")
        match name if package == "pyopencl" else None:
            case "Program":
                return self._program(call)
            case "Kernel":
                kernel = literal(call.get(1, "name"), str)
                return self._kernels(call.get(0, "program"), kernel, call.place)
            case "enqueue_nd_range_kernel":
                self.uses.enqueue(call.get(1, "kernel"), call, sizes.of_enqueue(call))
                return UNKNOWN
            case "Buffer":
                host = only(call.get(3, "hostbuf"), Array)
                size = call.get(2, "size", constant(host.buffer_size if host else None))
                return one(Resource("buffer", integer_of(size) or None))
            case "LocalMemory":
                return one(Resource("local", integer_of(call.get(0, "size"))))
            case "Sampler":
                return one(Resource("sampler"))
            case "array.to_device":
                return one(DeviceArray(only(call.get(1, "ary"), Array) or Array(None, None)))
            case "array.zeros" | "array.empty":
                return one(DeviceArray(arrays.shaped(call.get(1, "shape"), call.get(2, "dtype"))))
            case "array.Array" | "array.empty_like" | "array.zeros_like" | "array.arange":
                return one(DeviceArray(Array(None, None)))
        return one(Resource("buffer")) if package == "pyopencl" and name in _MEMORY else None

    def _program(self, call: Call) -> Value:
        texts = call.get(1) if len(call.args) == 2 else UNKNOWN
        codes = [text if isinstance(text, Code) else Code((None,)) for text in texts or [None]]
        programs = [ProgramObject(code, call.site) for code in codes]
        self.uses.programs.update(dict.fromkeys(programs))
        return frozenset(programs)

    def _kernels(self, programs: Value, name: str | None, place: Place) -> Value:
        return join(
            self._kernel(each, name, place) if isinstance(each, ProgramObject) else UNKNOWN
            for each in programs - NONE
        )

    def _kernel(self, program: ProgramObject, name: str | None, place: Place) -> Value:
        if self._heap.load(program, _PROBED):
            return UNKNOWN
        is_known = name and HOLE not in name and not program.code.is_retyped
        kernel = KernelObject(program, name if is_known else None, place)
        self.uses.kernels.append(kernel)
        return one(kernel)

    def _set(self, kernels: Value, method: str, call: Call) -> Value:
        if method == "set_arg":
            self.uses.set_one(kernels, call, integer_of(call.get(0)), call.get(1))
        elif method == "set_args":
            self.uses.set_all(kernels, call, call.args)
        else:
            for kernel in kernels or [None]:
                if isinstance(kernel, KernelObject):
                    self._heap.store(kernel, DTYPES, call.get(0))
                elif one(kernel) != NONE:
                    self._heap.store(None, DTYPES, UNKNOWN)
        return NONE
