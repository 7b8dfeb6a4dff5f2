# The built-in mappings, public definitions and rules. docs/rule-language.md describes the language.
# A kernvet.yaml can override any single entry of this file. The helpers that these use are in
# engine/rules/helpers/.
version: 1
extends: []

mappings:
  # Memory spaces of a memref, by target. A space that is not listed is unmapped.
  storage_class:
    vulkan:
      0: StorageBuffer
      1: Generic
      3: Workgroup
      4: Uniform
      5: Private
      6: Function
      7: PushConstant
      8: UniformConstant
      9: Input
      10: Output
      11: PhysicalStorageBuffer
      12: Image
    opencl:
      0: CrossWorkgroup
      1: Generic
      3: Workgroup
      4: UniformConstant
      5: Private
      6: Function
      7: Image

  # The key in `storage_class` for each #gpu.address_space. Private is Function, because the
  # storage class Private is not valid in an OpenCL module.
  gpu_space_number: {global: 0, workgroup: 3, private: 6, constant: 4}

  # What a number means in a gpu.module that has one of these targets, in place of `storage_class`.
  gpu_target_space:
    nvvm: {1: global}
    rocdl: {1: global}
    xevm: {1: global}

  # Storage classes in the words that all formats share.
  space_of_class:
    CrossWorkgroup: global
    StorageBuffer: global
    PhysicalStorageBuffer: global
    DeviceOnlyINTEL: global
    HostOnlyINTEL: global
    Workgroup: local
    UniformConstant: constant
    Uniform: constant
    PushConstant: constant
    Function: private
    Private: private
    Generic: generic
    Input: input
    Output: output
    Image: image

  # What the numbered address spaces of LLVM mean. A triple's first letters choose the numbering;
  # in a module without a triple, a kernel's calling convention does. Other targets have no spaces.
  numbering_of_architecture: {spir: spir, spirv: spir, amdgcn: amdgcn, amdgpu: amdgcn, nvptx: nvptx}
  numbering_of_convention: {spir_kernel: spir, amdgpu_kernel: amdgcn, ptx_kernel: nvptx}
  class_of_address_space:
    spir:
      0: Function
      1: CrossWorkgroup
      2: UniformConstant
      3: Workgroup
      4: Generic
      5: DeviceOnlyINTEL
      6: HostOnlyINTEL
      7: Input
      8: Output
      10: Private
      11: StorageBuffer
      12: Uniform
    amdgcn: {0: Generic, 1: CrossWorkgroup, 3: Workgroup, 4: UniformConstant, 5: Function, 6: UniformConstant}
    nvptx: {0: Generic, 1: CrossWorkgroup, 3: Workgroup, 4: UniformConstant, 5: Function}

  # The first of these capabilities that a module's environment has chooses its target.
  target_of_capability: {Kernel: opencl, Shader: vulkan}

  # Which host space may be passed to which other kernel space. Equal spaces always may.
  launch_space:
    0: {global: true}

  # What the functions of a host do, and what each of their arguments is for. `_` is any other.
  # Add the wrappers whose code is not in the project. A method's object is its first argument.
  host_api:
    clCreateProgramWithSource: create_program(_, count, sources)
    clBuildProgram: build_program(program, _, _, options)
    clCreateKernel: create_kernel(program, name)
    clCreateBuffer: create_buffer(_, _, size)
    clSetKernelArg: set_argument(kernel, index, size, value)
    clSetKernelArgSVMPointer: set_argument(kernel, index, buffer)
    clEnqueueNDRangeKernel: launch(_, kernel, dimensions, _, global, local)

  # What makes a function a kernel: its op, or any one of these attributes or conventions.
  kernel_op: {gpu.launch: true}
  public_kernel_op: {tt.func: true}
  kernel_attribute:
    cir.cl.kernel: true
    cir.cl.kernel_arg_metadata: true
    cl.kernel: true
    opencl.kernel: true
    gpu.kernel: true
    hal.executable.export: true
    kernel: true
    nvvm.kernel: true
    rocdl.kernel: true
    spirv.entry_point_abi: true
  kernel_convention: {spir_kernel: true, ptx_kernel: true, amdgpu_kernel: true, opencl_kernel: true}

  # The bytes of shared memory that a block may have on each of Triton's targets.
  triton_shared_memory:
    {"cuda:70": 98304, "cuda:75": 65536, "cuda:80": 166912, "cuda:86": 101376, "cuda:87": 166912,
     "cuda:89": 101376, "cuda:90": 232448, "cuda:100": 232448, "cuda:120": 101376,
     "hip:gfx90a": 65536, "hip:gfx942": 65536, "hip:gfx950": 163840}

  # The extension that arithmetic on floats of each width needs.
  float_extension: {16: cl_khr_fp16, 64: cl_khr_fp64}
  # The ops that only move or convert a number, and so need no extension for halves.
  moving_ops:
    [OpLoad, OpStore, OpCopyObject, OpFConvert, OpBitcast, OpCompositeExtract, OpUndef,
     spirv.Load, spirv.Store, spirv.FConvert, spirv.Bitcast, spirv.CompositeExtract, spirv.Undef,
     load, store, fpext, fptrunc, bitcast, phi, select, extractelement, insertelement, shufflevector,
     llvm.load, llvm.store, llvm.fpext, llvm.fptrunc, llvm.bitcast, llvm.select, llvm.alloca,
     llvm.getelementptr, llvm.extractelement, llvm.insertelement, llvm.shufflevector,
     llvm.mlir.constant, llvm.mlir.poison, llvm.mlir.undef,
     memref.load, memref.store, affine.load, affine.store, affine.vector_load, affine.vector_store,
     arith.bitcast, arith.constant, arith.extf, arith.select, arith.truncf, ub.poison,
     scf.for, scf.if, scf.yield, vector.bitcast, vector.broadcast, vector.extract, vector.insert,
     vector.load, vector.store, vector.maskedload, vector.maskedstore, vector.shape_cast,
     vector.shuffle, vector.transfer_read, vector.transfer_write,
     cir.load, cir.store, cir.cast, cl.index, cl.member]
  # What a device must have for a module to declare a capability: floats, or an OpenCL extension.
  float_capability: {Float16: 16, Float64: 64}
  capability_extension:
    Int64Atomics: cl_khr_int64_base_atomics
    AtomicFloat16AddEXT: cl_ext_float_atomics
    AtomicFloat32AddEXT: cl_ext_float_atomics
    AtomicFloat64AddEXT: cl_ext_float_atomics
    AtomicFloat16MinMaxEXT: cl_ext_float_atomics
    AtomicFloat32MinMaxEXT: cl_ext_float_atomics
    AtomicFloat64MinMaxEXT: cl_ext_float_atomics
    BitInstructions: cl_khr_extended_bit_ops
    DotProduct: cl_khr_integer_dot_product
    GroupNonUniformArithmetic: cl_khr_subgroup_non_uniform_arithmetic
    GroupNonUniformBallot: cl_khr_subgroup_ballot
    GroupNonUniformClustered: cl_khr_subgroup_clustered_reduce
    GroupNonUniformRotateKHR: cl_khr_subgroup_rotate
    GroupNonUniformShuffle: cl_khr_subgroup_shuffle
    GroupNonUniformShuffleRelative: cl_khr_subgroup_shuffle_relative
    GroupNonUniformVote: cl_khr_subgroup_non_uniform_vote
    ImageMipmap: cl_khr_mipmap_image
    SubgroupBufferBlockIOINTEL: cl_intel_subgroups
    SubgroupImageBlockIOINTEL: cl_intel_subgroups
    SubgroupShuffleINTEL: cl_intel_subgroups

  aliasing_pairs: [[Aliased, Restrict], [AliasedPointer, RestrictPointer]]

  # The lists of argument metadata and the kind of their entries. Only `name` may be left out.
  declared_list_kind:
    {addr_space: int, access_qual: text, type: text, base_type: text, type_qual: text, name: text}
  # What an entry of `addr_space` means, on every target.
  declared_space: {0: private, 1: global, 2: constant, 3: local, 4: generic, 5: global, 6: global}
  # The width of each scalar that `base_type` names.
  declared_bits:
    {char: 8, uchar: 8, short: 16, ushort: 16, int: 32, uint: 32, long: 64, ulong: 64, half: 16,
     float: 32, double: 64}
  # The types that a kernel cannot take by value before this version of OpenCL C, or (9999) ever.
  declared_type_since:
    {bool: 9999, size_t: 9999, ptrdiff_t: 9999, intptr_t: 9999, uintptr_t: 9999, event_t: 9999,
     ndrange_t: 9999, reserve_id_t: 9999, clk_event_t: 200, queue_t: 200}

  # Where an OpenCL kernel's pointer parameter may point.
  kernel_pointer_class: {CrossWorkgroup: true, Workgroup: true, UniformConstant: true}

  # How a suppression is reported that names no rule, or that hides nothing.
  suppression_severity: {unknown-suppression: error, unused-suppression: warning}
  # The severity of findings about rules files and settings that had no effect.
  setting_severity: {unused-setting: warning}

  # The errors of clang that a rule reports as its own, by a regular expression for their text.
  # incomplete-read takes the rest. kernel-param takes only those about a kernel's signature.
  clang_error:
    cannot be used as the type of a kernel parameter: kernel-param
    ^pointer arguments to kernel functions must reside: kernel-param
    ^kernel parameter cannot be declared as a pointer to a pointer: kernel-param
    kernel parameters may not contain pointers: kernel-param
    ^kernel must have void return type: kernel-param
    ^parameter may not be qualified with an address space: kernel-param
    ^declaring function parameter of type .* is not allowed: kernel-param
    ^(multiple )?access qualifier: kernel-param
    ^(pointer to|array of) .* is invalid in OpenCL: kernel-param
    ^restrict requires a pointer: kernel-param
    changes address space of (nested )?pointer: pointer-address-space
    pointers to non-overlapping address spaces: pointer-address-space
    variable must reside in .* address space: pointer-address-space
    variable cannot be declared in .* address space: pointer-address-space
    address space can only be declared in the outermost scope: pointer-address-space
    ^variables in function scope cannot be declared static: pointer-address-space
    ^automatic variable qualified with an.* address space: pointer-address-space
    ^sampler type cannot be used with the __local and __global: pointer-address-space
    ^global sampler requires a const or constant address space: pointer-address-space

  # The warnings of clang that mean a fault, by their option. `warnings` has the others too.
  clang_warning:
    array-bounds: true
    division-by-zero: true
    empty-body: true
    excess-initializers: true
    format: true
    format-insufficient-args: true
    incompatible-pointer-types: true
    int-conversion: true
    integer-overflow: true
    parentheses: true
    return-stack-address: true
    return-type: true
    shift-count-negative: true
    sizeof-array-argument: true
    sizeof-pointer-div: true
    tautological-bitwise-compare: true
    tautological-overlap-compare: true
    uninitialized: true
    unsequenced: true
    unused-comparison: true

  # Argument metadata: the number of each space, and OpenCL C's names for other formats' types.
  arg_space_number: {global: 1, constant: 2, local: 3, generic: 4}
  opencl_integer: {8: char, 16: short, 32: int, 64: long}
  opencl_float: {16: half, 32: float, 64: double}
  opencl_kind: {bool: bool, index: ulong, void: void, sampler: sampler_t, queue: queue_t, event: event_t}

define:
  declared_target(m): next(environment_target(s) for s in m.scopes if s.environment) or compiled_target(m)
  stated_target(m): forced_target or m.declared_target or launched_target(m) or requested_target
  module_target(m): m.stated_target or "vulkan"
  mapped_class(x): class_in(x.type, x.module)
  mapped_space(x): space_of_class[x.storage_class] or x.type.space
  variable_class(v): >-
    "Function" if v.op in ["alloca", "cir.alloca"] or v.op == "memref.alloca" and v.pointer.memory_space is None
    else attribution_class(v) or class_in(v.pointer, v.module)
  variable_space(v): space_of_class[v.storage_class] or v.pointer.space
  accessed_space(o): >-
    o.variable.space if known(o.variable) and o.variable
    else space_of_class[class_in(o.pointer, o.module)] or o.pointer.space
  is_kernel(f): >-
    f.execution_model is not None or kernel_op[f.op] or kernel_convention[f.calling_convention]
    or any(kernel_attribute[name] for name in f.attrs)
    or public_kernel_op[f.op] and f.has_body and f.attrs["sym_visibility"] in [None, "public"]
  in_cycle(f): f.cycle is not None
  callee(c): >-
    linked(c.declaration) if c.declaration.exported and not c.declaration.has_body
    else c.declaration
  module_of_param(p): p.function.module
  module_of_argument(a): a.launch.module
  host_of_argument(a): a.launch.function
  kernel_of_launch(l): l.declaration or first_kernel(l)
  kernel_of_argument(a): a.launch.declaration or first_kernel(a)
  param_of_argument(a): a.declaration or first_param(a)
  arg_addr_space(p): >-
    1 if p.type.kind in ["image", "pipe"] else arg_space_number[p.space] or 0 if is_arg_pointer(p) else 0
  arg_access_qual(p): p.type.access or "read_only" if p.type.kind in ["image", "pipe"] else "none"
  arg_type(p): >-
    (short_name(p.written_type) if p.written_type else opencl_name(arg_subject(p))) + arg_star(p)
  arg_base_type(p): >-
    (short_name(p.attrs["canonical_type"]) if p.written_type else opencl_base_name(arg_subject(p)))
    + arg_star(p)
  arg_type_qual(p): >-
    "pipe" if p.type.kind == "pipe"
    else (("restrict " if is_arg_restrict(p) else "")
          + ("const " if "const" in p.type.qualifiers or p.space == "constant" else "")
          + ("volatile" if "volatile" in p.type.qualifiers or "Volatile" in p.decorations else "")).strip()
      if is_arg_pointer(p)
    else ""
  arg_name(p): p.name
  local_bytes(k): bytes_in(k, "local") + passed_bytes(k, "local") + scratch_bytes(k) + triton_bytes(k)
  # Whether hosts outside the project may launch it, so that every change to it is breaking.
  is_public(k): "False"
  previous_kernel(k): None if k.file.is_old else twin(k)
  next_kernel(k): twin(k) if k.file.is_old else None
  previous_param(p): twin_param(p, p.function.previous)
  next_param(p): twin_param(p, p.function.successor)

rules:
  incomplete-read:
    for: p in problems
    require: false
    cases:
      part:
        where: >-
          rule_of_problem(p) is None and (p.file.format not in ["opencl-c", "cuda", "hip"] or is_wholly_unread(p.file.origin))
        message: "this was not audited: {p.message}"
        help: Mend the text, or leave the file out with `exclude` in kernvet.yaml.
      opencl-c:
        # One error leads to many, so only the first is reported.
        where: >-
          p.file.format == "opencl-c" and p == first_unread(p.file.origin)
          and not is_wholly_unread(p.file.origin) and not is_unfinished(p.file.origin)
        message: "this file was audited only in part: {problem_text(p)}"
        help: >-
          Say how the host builds it, with -D, -I and --std or under `sources` in kernvet.yaml,
          where `prelude` names the files that the host puts before it.
      cuda:
        # clang rejects some code that nvcc accepts, and a name may come from the command line.
        severity: error if is_syntax_error(p) else warning
        where: is_cuda(p) and p.function and rule_of_problem(p) is None and is_first_of_its_kind(p)
        message: "{functions_with(p)} audited only in part: {p.message}"
        help: Mend it, or say how it is built, with -D, -I and --arch or under `sources` in kernvet.yaml.

  not-audited:
    severity: note
    for: e in problems
    cases:
      language:
        # An audit holds one file of each such language.
        where: e.cause == "unsupported-language"
        require: false
        message: "kernvet does not read {e.subject}, so no file in that language was audited"
        help: Compile them to SPIR-V or to LLVM IR as text and audit that, or `exclude` them.
      skipped-kernel:
        where: e.cause == "skipped-kernel"
        require: is_read_elsewhere(e)
        message: "the kernel {e.subject} was not audited: it stands under {e.message}"
        help: Add a set of `defines` under `sources` in kernvet.yaml, or pass -D, -U or --profile.
      unread-string:
        where: e.cause == "unread-string"
        require: false
        message: "the kernel {e.subject} in this string was not audited: {e.message}"
        help: Have the host write its finished source to a .cl file, and audit that.
      unfinished-string:
        where: e.cause in ["template", "fragment"]
        at: first_unread(e.file.origin) or e
        require: is_accounted_for(e)
        message: "this string was audited only in part, since {e.message}{first_error_text(e)}"
        help: Say what the host adds under `sources` in kernvet.yaml, with `defines` or `prelude`.
      unread-kernel:
        where: e.cause == "unread-kernel"
        require: is_read_elsewhere(e)
        message: "the kernel {e.subject} was not audited: {e.message}"
        help: Instantiate it, or say how the file is built, with -D and --arch or under `sources`.
      unread-launch:
        where: e.cause == "unread-launch" and e == next(unread_launches(e.file))
        require: false
        message: >-
          some launches of this function{f" and of {len(unread_launches(e.file)) - 1} more"
          if len(unread_launches(e.file)) > 1 else ""} were not read, after an error: {e.message}
        help: Pass -I with the folders of missing headers and -D with missing macros, or install kernvet[cuda].
      unread-code:
        where: e.cause == "unread-code"
        require: false
        message: "kernels may have been lost after this error: {e.message}"
        help: Say how the file is built, with -D and -I or under `sources` in kernvet.yaml.
      missing-library:
        where: is_for_lack_of_library(e) and is_first_of_its_kind(e)
        require: false
        message: >-
          {functions_with(e)} audited only in part: {e.message}{f" (`{e.subject}` was not found)"
          if e.cause == "missing-header" else ""}
        help: Pass -I with the folders of missing headers. The extra kernvet[cuda] has NVIDIA's own.

  assumed-setting:
    severity: note
    for: e in problems
    where: e.cause == "assumed-setting" and e.function is None
    require: e != next(stand_ins_of(e.file.path))
    message: >-
      this file was read with stand-ins for {join({s.subject for s in stand_ins_of(e.file.path)})},
      so whatever rests on them is undecided
    help: Give the host's values with -D, or under `sources` in kernvet.yaml. `kernvet init` writes that file.

  compiler-warning:
    severity: warning
    for: w in warnings
    require: not clang_warning[w.option]
    message: "{w.message} (-W{w.option})"
    help: Mend the code, or set this option to false in the mapping `clang_warning`.

  unmapped-memory-space:
    for: m in modules, o in m.ops
    at: o
    # The last test spares most files the rows of their ops.
    where: >-
      m.file.format in ["mlir", "cir"] and m.stated_target
      and [t for t in m.file.types if is_unmapped(t, m.target)]
    require: not unmapped_types(o)
    message: >-
      {o.name} introduces {join({t.spelling for t in unmapped_types(o)})}, whose memory space has
      no storage class for {m.target}
    help: Use another space, or add this one to the mapping `storage_class` in kernvet.yaml.

  attribution-space:
    cases:
      attribution:
        for: v in variables
        where: v.attrs["attribution"] and gpu_space(v.pointer)
        require: gpu_space(v.pointer) == v.attrs["attribution"]
        message: >-
          %{v.name} is a {v.attrs["attribution"]} attribution of {v.function}, but is {v.pointer}
        help: Give it the address space of its keyword.
      dynamic:
        for: m in modules, o in m.ops
        at: o
        where: >-
          m.file.format == "mlir" and "gpu" in m.file.dialects
          and [t for t in m.file.types if t.kind == "memref" and t.element.spelling == "i8"]
          and o.name == "gpu.dynamic_shared_memory"
        require: all(gpu_space(t) == "workgroup" for t in o.results)
        message: "dynamic shared memory is {o.results[0]}, which is not in the workgroup space"
        help: "Its type is memref<?xi8, #gpu.address_space<workgroup>>."

  launch-target:
    for: l in launches
    require: launch_fault(l) is None
    message: "{l.reference} cannot be launched: {launch_fault(l)}"
    help: Launch from a host function, and name a kernel of a gpu.module in the same container module.
    cases:
      launch:
        related: l.declaration
      handle:
        for: h in handles
        where: not kernels_of(h)
        # One call may create the kernel from any of several programs.
        require: >-
          not all(is_surely_missing(o) for o in handles
                  if o.file == h.file and o.line == h.line and o.column == h.column and o.name == h.name)
        message: the host asks for the kernel {h.name}, which {join(h.sources, " + ")} does not define
        help: clCreateKernel fails with CL_INVALID_KERNEL_NAME. Spell the name as the kernel does.

  launch-arity:
    for: l in launches
    related: l.declaration
    where: has_signature(l)
    require: len(l.args) == len(l.declaration.params)
    message: >-
      the launch of {l.reference} passes {len(l.args)} argument{"" if len(l.args) == 1 else "s"},
      but the kernel, declared at {place(l.declaration)}, takes {len(l.declaration.params)}
    help: Pass one argument for each parameter. Async tokens, dynamic shared memory and attributions are not arguments.
    cases:
      launch:
        steps:
          - {at: l, message: "the host passes {counted(len(l.args), 'argument')}"}
          - {at: l.declaration, message: "the kernel takes {len(l.declaration.params)}"}
      index:
        for: a in arguments
        related: a.kernel
        where: is_host(a) and known(a.index) and is_resolved(a)
        require: any(a.index < len(k.params) for k in kernels_for(a))
        message: >-
          the host sets {told_argument(a)}, but the kernel, declared at {place(a.kernel)}, takes only
          {len(a.kernel.params)}
        help: Arguments count from 0. The call fails with CL_INVALID_ARG_INDEX.
      unset:
        related: l.kernel
        where: is_host(l) and is_resolved(l)
        require: any(not unset_params(l, k) for k in kernels_for(l))
        message: >-
          {l.kernel} is launched, but
          {"no path sets " + join(param_name(p) for p in unset_params(l, l.kernel)) if known(l.given)
           else "not all of its arguments may be set"}
        help: The launch fails with CL_INVALID_KERNEL_ARGS. Set every argument first.
      unresolved-argument:
        for: a in arguments
        related: a.kernel
        where: is_host(a) and not (known(a.index) and is_resolved(a))
        require: undecided("name the host's wrappers in `host_api`, or its macros under `sources`")
        message: >-
          this argument was not checked: {"its index is not known" if is_resolved(a) else obstacle(a)}
      unresolved-launch:
        where: is_host(l) and not is_resolved(l)
        require: undecided("name the host's wrappers in `host_api`, or its macros under `sources`")
        message: "this launch was not checked: {obstacle(l)}"

  launch-type:
    for: l in launches, a in l.args
    related: a.declaration
    where: is_comparable(l)
    require: a.type.spaceless == a.declaration.type.spaceless
    message: >-
      argument {a.index} of the launch of {l.reference} is {a.type}, but the kernel, declared at
      {place(l.declaration)}, takes {a.declaration.type}
    help: >-
      Cast the argument, or change the parameter.{" Shape, element type and layout must be equal."
      if a.type.kind == "memref" and a.declaration.type.kind == "memref" else ""}
    cases:
      launch:
        steps:
          - {at: a, message: "the host passes {a.type}"}
          - {at: a.declaration, message: "the kernel takes {a.declaration.type}"}
      host:
        for: a in arguments
        related: a.param
        where: is_host(a) and is_matched(a)
        require: not all(type_fault(a, p) for p in params_for(a))
        message: "{told_argument(a)} is {told_value(a)}, but {told_param(a.param)}"
        steps:
          - {at: a, message: "the host passes {told_value(a)}"}
          - {at: a.param, message: "the kernel takes {a.param.spelling}"}
        help: OpenCL copies the bytes and converts nothing. Pass a variable of the parameter's type.

  launch-address-space:
    for: l in launches, a in l.args
    related: a.declaration
    where: a.type != a.declaration.type and a.type.spaceless == a.declaration.type.spaceless and is_comparable(l)
    require: launch_space[space_key(a.type)][space_key(a.declaration.type)]
    message: >-
      argument {a.index} of the launch of {l.reference} is {a.type}, but the kernel, declared at
      {place(l.declaration)}, takes {a.declaration.type}, in another memory space
    help: Use one space on both sides, or allow the pair in the mapping `launch_space`.
    cases:
      launch:
        steps:
          - {at: a, message: "the host passes {a.type}"}
          - {at: a.declaration, message: "the kernel takes {a.declaration.type}"}
      host:
        for: a in arguments
        related: a.param
        where: is_host(a) and is_matched(a)
        require: not all(space_fault(a, p) for p in params_for(a))
        message: "{told_argument(a)} is {told_value(a)}, but {told_param(a.param)}"
        steps:
          - {at: a, message: "the host passes {told_value(a)}"}
          - {at: a.param, message: "the kernel takes {a.param.spelling}"}
        help: A local parameter takes a size and NULL. A global or constant one takes a buffer.
      pageable:
        severity: warning
        for: a in arguments
        where: a.passing in ["heap", "stack"] and a.declaration and a.launch.declaration.has_body
        require: not (a.declaration.is_read or a.declaration.is_written)
        message: >-
          {param_name(a.declaration)} of the kernel {a.launch.declaration} is given memory from the host's
          {a.passing}, which most devices cannot reach
        help: Allocate it with cudaMalloc, cudaMallocManaged or cudaMallocHost, or their HIP equivalents.

  launch-overread:
    for: a in arguments
    where: is_host(a) and known(a.type) and known(a.type.size) and known(a.size)
    require: a.size <= a.type.size
    message: >-
      this reads {a.size} bytes for argument {a.index} from a variable of type {a.type}, which has
      {a.type.size}
    help: The kernel gets whatever lies beside the variable. Give the variable the parameter's type.

  launch-narrowing:
    severity: note
    for: a in arguments
    where: is_host(a) and known(a.type) and a.type.kind != "array" and known(a.type.size) and known(a.size)
    require: a.size >= a.type.size
    message: >-
      this reads only {counted(a.size, "byte")} for argument {a.index} from a variable of type
      {a.type}, which has {a.type.size}
    help: That works only for small values on a little-endian host. Copy it to a variable of the right type.

  launch-layout:
    for: a in arguments
    related: a.param
    where: is_host(a) and known(a.type) and a.type.kind == "struct" and is_matched(a)
    require: not all(layout_fault(a, p) for p in params_for(a))
    message: "the host's {a.type}, {told_argument(a)}, {told_layout(a.type, a.param.type)}"
    help: Declare the host's members with the cl_ types, which are aligned as the kernel's are.

  launch-size:
    for: l in launches
    message: >-
      {l.reference} is launched in work-groups of {told_block(l)}, but the kernel requires
      {join(l.declaration.work_group_size, " x ")}
    help: Launch it with the size that it requires.
    cases:
      launch:
        related: l.declaration
        where: l.declaration.work_group_size
        require: not contradicts(l, l.declaration)
      host:
        related: l.kernel
        # The required size may come from a macro.
        where: >-
          is_host(l) and is_resolved(l) and l.kernel.work_group_size
        require: >-
          not all(contradicts(l, k) and (h.is_exact and not is_guessed(k.file.origin)
                                         or undecided("the host may build it with other macros"))
                  for h in l.handles for k in kernels_of(h))
        message: >-
          {l.kernel} is launched in work-groups of {told_block(l)}, but the kernel requires
          {join(l.kernel.work_group_size, " x ")}
      bounds:
        related: l.declaration
        require: not is_over_bounds(l)
        message: >-
          {l.reference} is launched with blocks of {least_items(l)} threads, but its
          __launch_bounds__ allow {l.declaration.max_work_items}
        help: The launch fails. Make the block and the bound agree.
      cuda:
        # A block over both limits is reported once, by the case above.
        where: is_cuda(l) and not is_over_bounds(l)
        require: exceeded_cuda_limit(l) is None
        message: "{l.reference} is launched with {exceeded_cuda_limit(l)}"
        help: The launch fails. Use smaller blocks, and put the largest count along x.

  psb-aliasing:
    # SPIR-V 1.6 revision 5 dropped this requirement; the extension and MLIR keep it.
    severity: warning if p.file.format == "spirv" else error
    for: p in params
    where: is_spirv(p.function) and needs_aliasing(p)
    require: is_decorated(p, "Aliased", "Restrict")
    message: >-
      {param_name(p)} of {p.function} is {p.type}, a PhysicalStorageBuffer pointer, but is neither
      Aliased nor Restrict
    help: >-
      Decorate it with one of the two.{"" if is_physical(p.type) else " Or pass the array's pointers one by one."}

  psb-pointer-aliasing:
    severity: warning if x.file.format == "spirv" else error
    cases:
      parameter:
        for: x in params
        where: is_spirv(x.function) and points_to_physical(x.type.innermost)
        message: >-
          {param_name(x)} of {x.function} points to a PhysicalStorageBuffer pointer, but is neither
          AliasedPointer nor RestrictPointer
      variable:
        for: x in variables
        where: is_spirv(x) and is_physical(x.type.innermost)
        message: >-
          the variable {x.name or x.label} holds a PhysicalStorageBuffer pointer, but is neither
          AliasedPointer nor RestrictPointer
    require: is_decorated(x, "AliasedPointer", "RestrictPointer")
    help: Decorate it with one of the two.

  psb-aliasing-conflict:
    cases:
      parameter:
        for: x in params, pair in aliasing_pairs
        message: "{param_name(x)} of {x.function} is both {join(pair, ' and ')}"
      variable:
        for: x in variables, pair in aliasing_pairs
        message: "the variable {x.name or x.label} is both {join(pair, ' and ')}"
    where: pair[0] in x.decorations
    require: not all(name in x.decorations for name in pair)
    help: The two contradict each other. Keep one.

  psb-alignment:
    for: m in modules, o in m.ops
    at: o
    where: may_have_physical_pointers(m) and is_physical_access(o)
    require: alignment(o) > 0 and alignment(o) & (alignment(o) - 1) == 0
    message: >-
      {o.name} goes through a PhysicalStorageBuffer pointer
      {f"with Aligned {alignment(o)}, which is no power of two" if "alignment" in o.attrs else "without Aligned"}
    help: Give it the memory operand Aligned, with a power of two that divides every address it can have.

  missing-capability:
    for: r in requirements
    where: not may_have_lost_capabilities(r.module)
    require: any(c in r.module.capabilities for c in r.capabilities)
    message: >-
      {r.what} needs {"the capability" if len(r.capabilities) == 1 else "one of the capabilities"}
      {join(r.capabilities)}, which the module does not declare
    cases:
      use: {}
      no-entry-point:
        for: m in modules
        where: >-
          m.file.format == "spirv" and not any(p.file == m.file for p in problems)
          and all(f.execution_model is None for f in m.functions)
        require: any(c in m.capabilities for c in ["Linkage", "GraphARM"])
        message: >-
          a module without an entry point needs one of the capabilities Linkage, GraphARM, which
          the module does not declare
        help: Add an OpEntryPoint or, if the module is a library, OpCapability Linkage.
    help: >-
      Declare it, or do without what needs it. {"Add an OpCapability." if r.file.format == "spirv"
      else "It goes in the `requires` of the spirv.module, or in the target environment."}

  arg-metadata-shape:
    for: k in kernels
    where: is_from_clang(k)
    require: shape_fault(k) is None
    message: "the metadata of the kernel {k} is malformed: {shape_fault(k)}"
    help: >-
      A kernel has the lists addr_space, access_qual, type, base_type and type_qual, and may have
      name, each with one entry a parameter. `kernvet kernels` prints them for the kernel's source.

  arg-metadata-mismatch:
    for: k in kernels, p in k.params
    related: p
    where: is_from_clang(k) and has_sound_lists(k) and not is_block_kernel(k)
    require: contradicted_list(p) is None
    message: >-
      {param_name(p)} of the kernel {k} is {p.spelling}, but its {contradicted_list(p)} is
      "{declared(p, contradicted_list(p))}"
    help: The host trusts the metadata when it sets arguments. Make it agree with the signature.

  kernel-param:
    cases:
      types:
        for: k in kernels, p in k.params
        related: p
        where: is_opencl_kernel(k)
        require: param_fault(p) is None
        message: "{param_name(p)} of the kernel {k} is {p.spelling}: {param_fault(p)}"
      spirv:
        for: k in kernels, p in k.params
        related: p
        where: k.file.format == "spirv" and is_opencl_kernel(k) and param_fault(p) is None
        require: handle_fault(p.type.element if p.by_value else p.type) is None
        message: >-
          {param_name(p)} of the kernel {k} is {p.spelling}:
          {handle_fault(p.type.element if p.by_value else p.type)}
      compiled:
        for: k in kernels, p in k.params
        related: p
        where: is_compiled_opencl_kernel(k)
        require: compiled_param_fault(p) is None
        message: "{param_name(p)} of the kernel {k} is {p.spelling}: {compiled_param_fault(p)}"
      opencl-c:
        for: e in problems
        at: e.function
        related: e.param
        where: rule_of_problem(e) == "kernel-param" and e.param and is_genuine(e)
        require: false
        message: >-
          {param_name(e.param)} of the kernel {e.function} is {e.param.spelling}:
          {clang_param_fault(e.param).replace("__private ", "")}
      result:
        for: k in kernels
        where: k.results and known(k.result)
        require: not (is_compiled_opencl_kernel(k) or is_opencl_kernel(k) or k.file.format == "opencl-c")
        message: "the kernel {k} returns {k.result}, but a kernel returns nothing"
        help: Write the result through a pointer parameter.
    help: >-
      An OpenCL kernel takes numbers, vectors and structs of them, images, samplers, and pointers
      to global, local or constant memory.

  calling-convention:
    severity: warning if crosses_files(c) else error
    for: c in calls
    related: c.callee
    where: mixes_conventions(c)
    require: not is_judged_call(c)
    message: >-
      {if_linked(c)}this call uses the convention {c.calling_convention}, but {c.callee}, declared at
      {place(c.callee)}, has {c.callee.calling_convention}
    help: Such a call is undefined, and the optimiser deletes it. Give it the callee's convention.
    cases:
      mismatch:
        steps:
          - {at: c, message: "the call uses {c.calling_convention}"}
          - {at: c.callee, message: "{c.callee} has {c.callee.calling_convention}"}
      kernel:
        where: c.calling_convention in ["spir_kernel", "amdgpu_kernel"] and c.file.format in ["llvm-ir", "cir", "mlir"]
        require: mixes_conventions(c) and is_judged_call(c)
        message: this call uses the convention {c.calling_convention}, which permits no calls
        help: Move the kernel's body into a function, and call that from both kernels.

  call-signature:
    severity: warning if crosses_files(c) else error
    for: c in calls
    related: c.callee
    where: >-
      c.callee is not None and (c.file.format not in ["opencl-c", "cuda", "hip"] or crosses_files(c))
      and known(c.args) and call_fault(c) is not None
    require: not is_judged_call(c)
    message: "{if_linked(c)}this call {call_fault(c)} (see {place(c.callee)})"
    steps:
      - {at: c, message: "{call_text(c)}"}
      - {at: c.callee, message: "{callee_text(c.callee)}"}
    help: Make the call and the callee agree.

  pointer-address-space:
    cases:
      opencl-c:
        for: e in problems
        where: e.cause is None and rule_of_problem(e) == "pointer-address-space" and is_genuine(e)
        require: false
        message: "{e.message}"
        help: >-
          Name the address space. A pointer with none is private before OpenCL C 2.0, and no
          other space converts to or from `constant`.
      newer-version:
        severity: warning
        for: e in problems
        where: e.cause == "newer-version" and is_about_spaces(e) and first_unread(e.file.origin) is None
        require: false
        message: "this builds as OpenCL C 1.2, but not with the generic address space: {e.message}"
        help: >-
          Since OpenCL C 2.0 a pointer with no space is generic, but an array parameter is still
          private. Name the space, or state the version with --std CL1.2 or under `sources`.
      variable:
        # clang judges those of OpenCL C. Names and sections in `llvm.` are notes to the compiler.
        for: v in variables
        where: >-
          v.function is None and v.file.format != "opencl-c" and v.module.stated_target == "opencl"
          and v.op != "memref.alloca" and not (v.name or "").startswith("llvm.")
          and v.attrs["section"] != "llvm.metadata"
        require: v.space != "private"
        message: the variable {v.name or v.label} is at module level, but in the private space
        help: OpenCL keeps private memory for functions. Put it in the global or constant space.

  recursion:
    for: k in kernels
    related: first_recursive(k)
    where: k.callees and not may_recurse(k)
    require: not any(f.in_cycle for f in k.reachable)
    message: >-
      the kernel {k} reaches a cycle of calls:
      {chain(k, first_recursive(k))} -> {chain(next_in_cycle(first_recursive(k)), first_recursive(k))}
    help: OpenCL and Vulkan forbid recursion. Rewrite the cycle as a loop.

  struct-layout:
    severity: warning
    for: k in kernels, p in k.params
    related: p
    where: p.space != "local" and known(passed_type(p))
    require: not three_lane_members(passed_type(p))
    message: >-
      {param_name(p)} of the kernel {k} passes {passed_type(p)}, in which
      {next(f"member {m.name or str(m.index)} of {m.owner} is {m.type}" for m in three_lane_members(passed_type(p)))}:
      three lanes take the room of four
    help: Use four lanes or an array of three, so that the host's struct has the same layout.

  divergent-barrier:
    cases:
      witness:
        severity: >-
          note if is_released(d) or assumes_y_or_z(d) else error if is_proved(d) or d.is_rounded_up else warning
        for: d in divergences
        related: d.other
        where: not is_repeated_divergence(d)
        require: false
        message: >-
          in {d.kernel}, {d.work_item} waits here while {d.other} {how_it_diverges(d)} ({circumstances(d)})
        steps:
          - {at: d.other, message: "{d.other} {how_it_diverges(d)}"}
          - {at: d, message: "{d.work_item} waits here"}
        help: >-
          Let the whole work-group come here, and guard only the work around it. If no launch is
          like this, state the sizes under `launches` in kernvet.yaml.
      unfinished: &unfinished
        for: s in searches
        # An error in the kernel's own text is reported by another rule.
        where: not [e for e in problems if e.function == s.kernel] and not is_repeated_search(s)
        require: s.is_finished
        message: "{s.kernel} was not searched to its end: {s.reason}"

  data-race:
    cases:
      witness:
        severity: >-
          note if is_guess_for_swap(c) or assumes_y_or_z(c) or is_warp_synchronous(c) or is_flag(c)
          else error if is_proved(c) else warning
        for: c in conflicts
        related: c.other
        where: not may_be_ordered(c) and not is_repeated_conflict(c)
        require: may_be_ordered_in_grid(c) and undecided("a sync of the grid may order them")
        message: >-
          in {c.kernel}, {c.work_item} writes {c.element}{manner(c)} and {c.other}
          {verb(c.other)} it{manner(c.other)} at {place(c.other)},
          {f"and no barrier between them fences {c.space} memory" if c.has_barrier
           else "with nothing to order them"} ({circumstances(c)})
        steps:
          - {at: c, message: "{c.work_item} writes {c.element}{manner(c)}"}
          - {at: c.other, message: "{c.other} {verb(c.other)} it{manner(c.other)}"}
        help: >-
          Put a barrier that fences {c.space} memory between them, use atomics, or give each
          work-item its own element. No barrier orders two work-groups.
      unfinished: *unfinished

  out-of-bounds:
    cases:
      witness:
        severity: >-
          note if assumes_y_or_z(o) else error if o.is_outside and not o.tried and not o.assumed_dimensions
          else warning
        for: o in overruns
        # LLVM's optimiser moves an index from one dimension to another.
        where: >-
          (o.is_outside or o.file.format != "llvm-ir")
          and not is_read_for_update(o) and not is_repeated_overrun(o)
        require: false
        message: >-
          in {o.kernel}, {o.work_item} {verb(o)} {o.unit} {o.index} of
          {o.memory if o.is_outside else "an array in " + o.memory}, whose length is {o.length}
          ({circumstances(o)})
        help: Guard the index, or make the array as large as the launch needs.
      unfinished: *unfinished

  device-local-memory:
    for: k in kernels, d in devices
    where: d.local_mem_size is not None
    require: local_bytes(k) <= d.local_mem_size
    message: >-
      the kernel {k} takes {qualifier(local_bytes(k))}{at_least(local_bytes(k))} bytes of local memory, but {d} has {d.local_mem_size}
    steps:
      - at: largest_variable(k, "local", 1)
        message: '{size_text(largest_variable(k, "local", 1))}'
      - at: largest_variable(k, "local", 2)
        message: '{size_text(largest_variable(k, "local", 2))}'
      - at: largest_variable(k, "local", 3)
        message: '{size_text(largest_variable(k, "local", 3))}'
      - at: largest_buffer(k, "local")
        message: '{buffer_text(largest_buffer(k, "local"))}'
    help: Shrink the local arrays of the kernel and of the functions that it calls.
    cases:
      profile: {}
      environment:
        for: k in kernels
        where: most_local_bytes(k)
        require: local_bytes(k) <= int(most_local_bytes(k))
        message: >-
          the kernel {k} takes {qualifier(local_bytes(k))}{at_least(local_bytes(k))} bytes of local memory, but its target environment has
          {most_local_bytes(k)}
      launch:
        for: l in launches, d in devices
        where: >-
          d.local_mem_size is not None and (not known(l.local_bytes) or l.local_bytes > 0)
          and (l.declaration is not None or is_resolved(l))
        require: >-
          local_bytes(l.declaration) + l.local_bytes <= d.local_mem_size if l.declaration
          else any(local_bytes(k) + l.local_bytes <= d.local_mem_size for k in kernels_for(l))
        message: >-
          this launch adds {l.local_bytes} bytes of local memory to the {qualifier(local_bytes(l.kernel))}{at_least(local_bytes(l.kernel))}
          of {l.kernel}, but {d} has {d.local_mem_size}
        steps: []
        help: Give the launch less local memory.
      static:
        for: k in kernels
        where: >-
          is_for_nvidia(k) and not any(at_least(local_bytes(k)) > d.local_mem_size for d in devices
                                       if d.local_mem_size is not None)
        require: at_least(local_bytes(k)) <= cuda_limit["shared_bytes"]
        message: >-
          the kernel {k} takes {qualifier(local_bytes(k))}{at_least(local_bytes(k))} bytes of static shared memory, but CUDA allows
          {cuda_limit["shared_bytes"]}
        help: Shrink the arrays, or make them dynamic and ask for more with cudaFuncSetAttribute.
      dynamic:
        for: l in launches
        related: l.declaration
        where: >-
          is_for_nvidia(l) and l.declaration and known(l.local_bytes) and l.local_bytes > 0
          and l.local_bytes + at_least(local_bytes(l.declaration)) > cuda_limit["shared_bytes"]
        require: may_have_more_shared(l.declaration)
        message: >-
          {l.reference} is launched with {l.local_bytes + at_least(local_bytes(l.declaration))} bytes of shared
          memory, but nothing asks for more than {cuda_limit["shared_bytes"]}
        steps: []
        help: Call cudaFuncSetAttribute with cudaFuncAttributeMaxDynamicSharedMemorySize first.

  device-constant-memory:
    for: k in kernels, d in devices
    cases:
      bytes:
        where: d.max_constant_buffer_size is not None and not is_shader(k)
        require: constant_bytes(k) <= d.max_constant_buffer_size
        message: >-
          the kernel {k} reaches {qualifier(constant_bytes(k))}{at_least(constant_bytes(k))} bytes of constant variables, but {d} allows
          {d.max_constant_buffer_size}
        steps:
          - at: largest_variable(k, "constant", 1)
            message: '{size_text(largest_variable(k, "constant", 1))}'
          - at: largest_variable(k, "constant", 2)
            message: '{size_text(largest_variable(k, "constant", 2))}'
          - at: largest_variable(k, "constant", 3)
            message: '{size_text(largest_variable(k, "constant", 3))}'
      parameters:
        where: d.max_constant_args is not None
        require: constant_params(k) + constant_variables(k) <= d.max_constant_args
        message: >-
          the kernel {k} has {counted(constant_params(k), "constant pointer parameter")}{f" and reaches
          {counted(constant_variables(k), 'constant variable')}" if constant_variables(k) else ""},
          but {d} allows {d.max_constant_args}
        help: Merge some of them, or move them to global memory.
      buffer:
        for: k in kernels, d in devices, p in k.params
        related: p
        where: d.max_constant_buffer_size is not None and buffer_bytes(p) > 0 and p.space == "constant"
        require: buffer_bytes(p) <= d.max_constant_buffer_size
        message: >-
          {param_name(p)} of the kernel {k} points to {buffer_bytes(p)} bytes of constant memory, but
          {d} allows {d.max_constant_buffer_size}
      cuda:
        for: k in kernels
        where: is_for_nvidia(k) and not any(d.max_constant_buffer_size for d in devices)
        require: at_least(constant_bytes(k)) <= cuda_limit["constant_bytes"]
        message: >-
          the kernel {k} reaches {qualifier(constant_bytes(k))}{at_least(constant_bytes(k))} bytes of constant variables, but CUDA allows
          {cuda_limit["constant_bytes"]}
    help: Move some of the data to global memory.

  device-argument-bytes:
    for: k in kernels, d in devices
    where: d.max_parameter_size is not None
    require: argument_bytes(k) <= d.max_parameter_size
    message: >-
      the arguments of the kernel {k} take {qualifier(argument_bytes(k))}{at_least(argument_bytes(k))} bytes, but {d} allows
      {d.max_parameter_size}
    help: Put large arguments in a buffer, and pass a pointer to it.
    cases:
      bytes: {}
      count:
        # OpenCL, CL_DEVICE_MAX_PARAMETER_SIZE: with the minimum size, only 128 arguments can be passed.
        where: d.max_parameter_size == 1024 and argument_count(k) > 128
        require: argument_bytes(k) > d.max_parameter_size
        message: >-
          the kernel {k} has {argument_count(k)} arguments, but the 1024 bytes of {d} promise only 128
        help: Gather arguments in a struct.
      cuda:
        for: k in kernels
        where: is_for_nvidia(k) and not any(d.max_parameter_size for d in devices)
        require: at_least(argument_bytes(k)) <= cuda_limit["argument_bytes"]
        message: >-
          the arguments of the kernel {k} take {qualifier(argument_bytes(k))}{at_least(argument_bytes(k))} bytes, but CUDA allows
          {cuda_limit["argument_bytes"]}

  device-work-group-size:
    for: k in kernels, d in devices
    where: d.max_work_group_size is not None and k.work_group_size
    require: work_items(k) <= d.max_work_group_size
    message: >-
      the kernel {k} requires work-groups of {join(k.work_group_size, " x ")} = {work_items(k)}
      items, but {d} allows {d.max_work_group_size}
    help: Use a smaller work-group, and more of them.
    cases:
      profile: {}
      environment:
        for: k in kernels
        where: k.work_group_size and (most_items(k) or most_extents(k))
        require: exceeded_group_limit(k) is None
        message: >-
          the kernel {k} requires work-groups of {join(k.work_group_size, " x ")} = {work_items(k)}
          items, but its target environment allows {exceeded_group_limit(k)}
      launch:
        for: l in launches, d in devices
        where: d.max_work_group_size is not None and not l.declaration.work_group_size
        require: least_items(l) <= d.max_work_group_size
        message: >-
          {l.reference} is launched in work-groups of {told_block(l)} items, but {d} allows
          {d.max_work_group_size}

  device-feature:
    for: k in kernels, d in devices, bits in [16, 64]
    where: >-
      d.extensions is not None and float_extension[bits] not in d.extensions
      and not fails_for_lack_of(k.file.origin, d, float_extension[bits])
    require: is_sure_of_floats(k, bits) == (first_computing_with(k, bits) is None)
    message: >-
      the kernel {k} computes with {bits}-bit floats{f" (in {chain(k, first_computing_with(k, bits))})"
      if first_computing_with(k, bits) else ""}, but {d} lacks {float_extension[bits]}
    help: >-
      Compute with 32-bit floats.{" A literal such as 0.5 is a double unless it ends in f."
      if bits == 64 and k.file.format == "opencl-c" else ""}
    cases:
      floats:
        related: first_computing_with(k, bits)
      opencl-c:
        for: e in problems, d in devices
        # A pointer may owe its default space to an undefined name.
        where: >-
          e.cause == "missing-feature" and e.device == d.name
          and not (is_about_spaces(e) and first_unread(e.file.origin))
        require: false
        message: "{d} cannot build this{variant_text(e.file)}, since it lacks {e.subject}: {e.message}"
        help: Do without it, or put it under an `#if` that tests the macro of that name.
      capability:
        for: m in modules, d in devices, c in m.capabilities
        where: >-
          m.environment == "requires" and d.extensions is not None and needed_extension(m, c, d)
          and needed_extension(m, c, d) not in d.extensions
        require: is_reported_as_arithmetic(m, c)
        message: the module declares the capability {c}, but {d} lacks {needed_extension(m, c, d)}
        help: A driver refuses the module for it, even if nothing uses it. Declare only what the code needs.

# What `kernvet diff` reports. Both trees are one audit; an error is a breaking change.
diff:
  incomplete-read:
    # What the old tree already lacked must not fail every later diff.
    severity: >-
      error if not f.is_old and twin_file(f) and not unread_part(twin_file(f)) and not is_unfinished(f)
      else warning
    for: f in files
    at: unread_part(f)
    where: not f.is_header and not (f.is_old and twin_file(f) and unread_part(twin_file(f)))
    require: unread_part(f) is None
    message: "this was compared only in part: {problem_text(unread_part(f))}"
    help: "`kernvet audit` lists all that could not be read."

  kernel-removed:
    severity: note if hosts_dropped(k) else error
    for: k in kernels
    where: k.file.is_old
    require: k.successor is not None
    message: the kernel {k} was removed
    help: A host that asks for it by name will fail.

  kernel-added:
    severity: note
    for: k in kernels
    where: not k.file.is_old
    require: k.previous is not None
    message: the kernel {k} was added

  param-added:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels, p in k.params
    at: p
    related: k.previous
    where: k.previous
    require: p.previous is not None
    message: "the kernel {k} has a new {param_name(p)}: {p.spelling}"
    help: Every host must now set this argument.

  param-removed:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels, p in k.previous.params
    related: p
    require: p.successor is not None
    message: "the kernel {k} lost {param_name(p)}: {p.spelling}"
    help: Every host must stop setting this argument.

  param-reordered:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels
    related: k.previous
    where: k.previous
    require: >-
      not any(p.previous.index > q.previous.index for p in k.params for q in k.params
              if p.index < q.index and p.previous and q.previous)
    message: the kernel {k} takes ({param_names(k)}), and took ({param_names(k.previous)})
    help: Hosts set arguments by position.

  param-renamed:
    severity: note
    for: k in kernels, p in k.params
    at: p
    related: p.previous
    where: p.name and p.previous.name
    require: p.name == p.previous.name
    message: "{param_name(p)} of the kernel {k} was called {p.previous.name}"

  param-retyped:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels, p in k.params
    at: p
    related: p.previous
    where: p.previous
    require: >-
      p.type.kind == p.previous.type.kind and p.by_value == p.previous.by_value
      and is_same_type(carried_type(p), carried_type(p.previous))
      and not (declared(p, "base_type") and declared(p.previous, "base_type")
               and declared(p, "base_type") != declared(p.previous, "base_type"))
    message: >-
      {param_name(p)} of the kernel {k} is {told_type(p, p.previous)}, and was
      {told_type(p.previous, p)}
    help: Every host must now pass the new type.

  param-space-changed:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels, p in k.params
    at: p
    related: p.previous
    where: p.type.kind in ["pointer", "memref"] and p.previous.type.kind == p.type.kind
    require: exact_space(p) == exact_space(p.previous)
    message: >-
      {param_name(p)} of the kernel {k} moved from {told_space(p.previous, p)} to
      {told_space(p, p.previous)} memory
    help: Each space has its own size limits, and local memory is passed as a size alone.

  struct-layout-changed:
    severity: note if hosts_changed_with(k) else error
    for: k in kernels, p in k.params, s in p.type.mentions
    at: p
    related: p.previous
    where: p.previous and s.kind == "struct" and previous_struct(p, s)
    require: is_same_layout(s, previous_struct(p, s))
    message: >-
      {s.name or "the struct"}, in {param_name(p)} of the kernel {k}, is {struct_layout(s)}, and was
      {struct_layout(previous_struct(p, s))}
    help: The host's copy of the struct must change with it.

  binding-changed:
    for: k in kernels, v in descriptors(k)
    at: v
    related: previous_descriptor(k, v)
    where: k.previous
    require: previous_descriptor(k, v) is not None and is_same_resource(v, previous_descriptor(k, v))
    message: >-
      the shader {k} uses binding {v.attrs["Binding"]} of set {v.attrs["DescriptorSet"] or "0"}
      {"as another resource than before" if previous_descriptor(k, v) else "for the first time"}
    help: The host's descriptor set layout must change with it.

  capability-added:
    for: k in kernels
    related: k.previous
    where: k.previous
    require: not added_capabilities(k)
    message: the kernel {k} now needs {added_capabilities(k)}
    help: A device without this can no longer load the kernel.

  local-memory-grew:
    severity: warning
    for: k in kernels
    related: k.previous
    where: k.previous
    require: local_bytes(k) <= local_bytes(k.previous)
    message: >-
      the kernel {k} takes {local_bytes(k)} bytes of local memory, and took {local_bytes(k.previous)}
    help: Fewer work-groups may run at once. `kernvet audit --profile` tells whether it still fits.
