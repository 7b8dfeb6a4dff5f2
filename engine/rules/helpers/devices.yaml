define:
  # What a kernel asks of a device. Each variable counts once, however many paths reach it.
  # A filter on `f` alone spares the walk through the functions that have nothing to add.
  variables_in(k, space): >-
    {v for f in k.reachable if any(v.space != "private" for v in f.variables)
       for v in f.variables if is_data_in(v, space)}
  globals_in(k, space): >-
    {v for f in k.reachable if f.globals for v in f.globals if is_data_in(v, space)}
  bytes_in(k, space): >-
    sum(v.type.size for v in variables_in(k, space)) + sum(v.type.size for v in globals_in(k, space))
  qualifier(total): '"" if known(total) else "at least "'
  is_data_in(v, space): >-
    placed_space(v) == space and v.type.innermost.kind not in ["image", "sampler"] and "dynamic" not in v.attrs
  # Before 2.0, OpenCL has no variables in global memory, so `emit` moves the tables that fit.
  placed_space(v): >-
    "constant" if v.op == "memref.global" and "constant" in v.attrs and v.space == "global"
      and v.module.stated_target == "opencl" and known(v.type.size) and v.type.size <= 64 * 2**10
    else v.space

  # The smallest buffer that a parameter's type allows. A pointer to a scalar or vector states none.
  buffer_bytes(p): >-
    0 if p.by_value or not known(p.type)
    else (p.type.size if known(p.type.size) else 0) if p.type.kind == "memref"
    else p.type.element.size
      if p.type.kind == "pointer" and known(p.type.element) and p.type.element.kind in ["array", "struct", "union"]
      and known(p.type.element.size)
    else 0
  passed_bytes(k, space): sum(buffer_bytes(p) for p in k.params if buffer_bytes(p) > 0 and p.space == space)

  # The local memory that `emit` adds, for reductions and for what sub-groups exchange.
  scratch_bytes(k): >-
    reduction_bytes(k) + exchange_bytes(k) if k.op in ["gpu.func", "gpu.launch"] and k.module.stated_target else 0
  collectives(k): >-
    [o for f in k.reachable if f.file.format == "mlir" and any(is_collective(o) for o in f.ops)
       for o in f.ops if is_collective(o) and o.results]
  is_collective(o): >-
    o.name in ["gpu.all_reduce", "gpu.rotate", "gpu.shuffle", "gpu.subgroup_broadcast", "gpu.subgroup_reduce"]
  # The reductions of one type share an array, and each has a variable for its result.
  reductions(k): '[o for o in collectives(k) if o.name == "gpu.all_reduce"]'
  reduction_slots(k): min(work_items(k), 256) if k.work_group_size else 256
  reduction_bytes(k): >-
    sum(o.results[0].size for o in reductions(k))
    + sum(t.size * reduction_slots(k) for t in {o.results[0] for o in reductions(k)})
  # Each work-item has a slot for each type, and a word that tells a reduction whether it is active.
  # Not counted: one more word, with which the work-items agree whether to repeat a loop around such an op.
  exchanges(k): '[o for o in collectives(k) if o.name != "gpu.all_reduce"]'
  lane_of(t): t.element if t.kind == "vector" else t
  exchange_bytes(k): >-
    (sum(t.size for t in {lane_of(o.results[0]) for o in exchanges(k)})
     + (4 if any(o.name == "gpu.subgroup_reduce" or o.name == "gpu.subgroup_broadcast" and len(o.operands) == 1
                 for o in exchanges(k)) else 0))
    * (work_items(k) if k.work_group_size else 1024)
  triton_setting(k, name): k.module.attrs["ttg." + name] or k.module.attrs["triton_gpu." + name]
  triton_bytes(k): int(triton_setting(k, "shared") or "0") if k.op == "tt.func" else 0

  constant_bytes(k): bytes_in(k, "constant")
  constant_params(k): >-
    count(space == "2" for space in k.metadata["addr_space"]) if "addr_space" in k.metadata
    else count(p.space == "constant" and p.type.kind in ["pointer", "memref"] and not p.by_value for p in k.params)
  # OpenCL C, "Address Space Qualifiers": each constant variable counts as an argument.
  constant_variables(k): >-
    count(not is_literal(v) for v in variables_in(k, "constant"))
    + count(not is_literal(v) for v in globals_in(k, "constant"))
      if k.module.stated_target == "opencl"
    else 0
  # What a compiler makes of a string, or of the initial value of a private array.
  is_literal(v): >-
    matches(v.name, "^([.]str|__const[.])") if v.name else v.type.innermost.bits == 8
  # ClangIR's pointer types do not say how wide they are.
  param_bytes(p): >-
    p.type.element.size if p.by_value and p.type.element
    else 8 * (1 + p.type.dynamic_values) if p.type.kind == "memref"
    else 8 if p.type.kind in ["image", "sampler", "pipe", "queue"]
    else 4 if p.type.kind == "pointer" and p.file.format == "cir"
      and matches(p.module.triple or "", "^(spir|spirv32|nvptx)(-|$)")
    else p.type.size
  argument_bytes(k): sum(param_bytes(p) for p in k.params)
  argument_count(k): >-
    len(k.params) + sum(p.type.dynamic_values for p in k.params if known(p.type) and p.type.kind == "memref")
  work_items(k): k.work_group_size[0] * (k.work_group_size[1] or 1) * (k.work_group_size[2] or 1)
  is_shader(k): k.execution_model not in [None, "Kernel"]

  # A `#spirv.target_env` is a device, with the limits that it states. So are IREE's and Triton's targets.
  environment_of(k): next(s for s in k.module.scopes if s.environment == "target_env")
  environment_limit(k, key): environment_of(k).attrs[key]
  most_items(k): >-
    environment_limit(k, "max_compute_workgroup_invocations") or k.attrs["max_thread_count_per_workgroup"]
    or ("1024" if k.op == "tt.func" and triton_setting(k, "target") else None)
  most_extents(k): environment_limit(k, "max_compute_workgroup_size") or k.attrs["max_workgroup_sizes"]
  most_local_bytes(k): >-
    environment_limit(k, "max_compute_shared_memory_size") or k.attrs["max_workgroup_memory_bytes"]
    or (str(triton_shared_memory[triton_setting(k, "target")])
        if k.op == "tt.func" and triton_shared_memory[triton_setting(k, "target")] else None)
  exceeded_group_limit(k): >-
    most_items(k) if most_items(k) and work_items(k) > int(most_items(k))
    else most_extents(k).replace(", ", " x ") if most_extents(k)
      and any((k.work_group_size[axis] or 1) > int(most_extents(k).split(", ")[axis]) for axis in [0, 1, 2])
    else None

  float_bits(t): >-
    t.element.bits if t.kind in ["vector", "complex"] and t.element.kind == "float" and t.element.spelling != "bf16"
    else t.bits if t.kind == "float" and t.spelling not in ["bf16", "bfloat"]
    else None
  # Any device can keep halves in memory, and convert them.
  computes_with(f, bits): >-
    any(has_floats(o, bits) for o in f.ops if bits != 16 or o.name not in moving_ops)
    or f.op == "gpu.launch" and any(float_bits(p.type) == bits for p in f.params if known(p.type))
  has_floats(o, bits): >-
    any(float_bits(t) == bits for t in o.types
        if known(t) and o.name not in ["alloca", "getelementptr"] and not is_folded_or_promoted(o, t))
    or any(float_bits(t) == bits for t in o.results if known(t) and not is_folded_or_promoted(o, t))
  # clang folds a constant scalar, and widens a float for printf only on a device that has doubles.
  is_folded_or_promoted(o, t): >-
    o.name.startswith("cl.") and t.kind == "float" and ("constant" in o.attrs or "promoted" in o.attrs)
  first_computing_with(k, bits): >-
    next(f for f in k.reachable if f.has_body and computes_with(f, 16)) if bits == 16
    else next(f for f in k.reachable if f.has_body and computes_with(f, 64))
  # A driver refuses a module for a capability that it declares, whether or not it uses it.
  needed_extension(m, c, d): >-
    float_extension[float_capability[c]] if c in float_capability
    else None if "Kernel" not in m.capabilities
    else "cles_khr_int64" if c == "Int64" and d.profile == "EMBEDDED_PROFILE"
    else capability_extension[c]
  is_reported_as_arithmetic(m, c): >-
    c in float_capability
    and any(first_computing_with(k, float_capability[c]) for k in m.functions if k.is_kernel)
