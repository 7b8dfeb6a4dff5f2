define:
  # Kernel parameters.
  is_opencl_kernel(k): >-
    k.execution_model == "Kernel" and not is_block_kernel(k) if k.execution_model
    else k.module.stated_target == "opencl" and k.op in ["gpu.func", "gpu.launch", "spirv.func"]
      and (k.module.environment is not None
           or not matches(k.module.attrs["targets"] or "", "#(nvvm|rocdl)[.]target"))
  handle_fault(t): >-
    next(f"{h} is no type that the host can pass" if h == t else f"it holds {h}, which cannot be a member"
         for h in t.contains
         if h.kind in ["event", "opaque"] or h != t and h.kind in ["image", "sampler", "pipe", "queue"])
  value_fault(t): >-
    "a bool, whose size the host cannot know" if t.kind == "bool"
    else "a number of a width that OpenCL does not have"
      if t.kind == "int" and t.bits not in [8, 16, 32, 64] or t.kind == "float" and t.bits not in [16, 32, 64]
    else None
  param_fault(p): >-
    next(value_fault(t) for t in (p.type.element if p.by_value else p.type).contains if value_fault(t))
      if p.by_value or p.type.kind not in ["pointer", "memref", "array"]
    else "an array, which cannot be passed by value" if p.type.kind == "array"
    else f"a pointer to {p.storage_class} storage"
      if p.storage_class and not kernel_pointer_class[p.storage_class]
    else None

  # Kernel parameters in LLVM IR, its dialect and ClangIR. HIP and SYCL mangle their kernels' names.
  is_compiled_opencl_kernel(k): >-
    (is_from_clang(k) or k.op == "llvm.func")
    and not is_block_kernel(k) and not k.name.startswith("__omp_offloading_")
    and (k.module.language_version is not None
         or (declares_lists(k) or k.calling_convention in ["spir_kernel", "opencl_kernel"])
         and not k.name.startswith("_Z")
         and not any(v.name.startswith("__hip_") for v in k.module.variables if v.name))
  is_older_than(p, version): (p.module.language_version or 300) < version
  passed_space(p): p.space or (declared_space[declared(p, "addr_space")] if has_sound_lists(p.function) else None)
  passed_struct(p): p.type.element if p.by_value else p.type
  declared_fault(p): >-
    f"{declared(p, 'type')} is not allowed as a parameter"
      if not declares_pointer(p) and "pipe" not in declared(p, "type_qual")
      and is_older_than(p, declared_type_since[declared(p, "type")] or declared_type_since[declared(p, "base_type")] or 0)
    else "a pointer to an image or a sampler" if matches(declared(p, "base_type"), r"\b(image[123]d\w*|sampler)_t *[*]")
    else "a pointer to a pointer, which needs OpenCL C 2.0"
      if is_older_than(p, 200) and matches(declared(p, "base_type"), "[*].*[*]")
    else "a pointer to a private or generic pointer" if matches(declared(p, "base_type"), "__(private|generic) [^*]*[*].*[*]")
    else "a read_write pipe" if "pipe" in declared(p, "type_qual") and declared(p, "access_qual") == "read_write"
    else "a pipe or a read_write image, which needs OpenCL C 2.0"
      if is_older_than(p, 200) and declares_image_or_pipe(p)
      and ("pipe" in declared(p, "type_qual") or declared(p, "access_qual") == "read_write")
    else f"a pointer to {passed_space(p)} memory"
      if is_passed_pointer(p) and declares_pointer(p) and passed_space(p) in ["private", "generic"]
    else None
  undeclared_fault(p): >-
    f"a pointer to {p.space} memory"
      if is_passed_pointer(p) and p.space in ["private", "generic"] and numbering(p.module) == "spir"
    else "an event" if p.type.kind == "event"
    else "an array, which cannot be passed by value" if p.type.kind == "array" and numbering(p.module) == "spir"
    else None
  held_fault(p): >-
    None if not is_passed_value(p)
    else "a bool, whose size the host cannot know" if any(t.kind == "bool" for t in passed_struct(p).contains)
    else "a struct that holds a pointer, which needs OpenCL C 2.0"
      if is_older_than(p, 200) and any(t.kind == "pointer" for t in passed_struct(p).contains)
    else None
  compiled_param_fault(p): >-
    (declared_fault(p) if has_sound_lists(p.function) else undeclared_fault(p)) or held_fault(p)

  # Structs that the host fills.
  passed_type(p): p.type.element if p.type.kind in ["pointer", "memref"] else p.type
  three_lane_members(t): >-
    [m for s in t.contains if known(s) for m in s.members
     if m.type.innermost.kind == "vector" and m.type.innermost.count == 3]
