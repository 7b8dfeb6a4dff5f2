define:
  # Spaces. A memref's key in the mappings is its number, its GPU space, or its space as written.
  space_key(t): >-
    "0" if t.memory_space is None
    else str(t.address_space) if t.address_space
    else t.memory_space.removeprefix("#gpu.address_space<").removesuffix(">") if t.space and not t.storage_class
    else t.memory_space
  class_of_key(key, target): storage_class[target][key] or storage_class[target][gpu_space_number[key]]
  class_of_type(t, target): >-
    class_of_key(space_key(t), target) if t.kind == "memref" and not t.storage_class
    else t.storage_class
  class_on(t, target, vendor): >-
    class_of_key(gpu_target_space[vendor][space_key(t)], target)
      if vendor and t.kind == "memref" and gpu_target_space[vendor][space_key(t)]
    else class_of_type(t, target)
  numbering(m): >-
    numbering_of_architecture[extract(m.triple, "^[a-z]*")] if m.triple
    else min(numbering_of_convention[f.calling_convention] for f in m.functions
             if numbering_of_convention[f.calling_convention])
  class_in(t, m): >-
    class_of_address_space[numbering(m)][t.address_space]
      if t.kind == "pointer" and t.address_space is not None and not t.space and not t.storage_class
    else class_on(t, m.target, gpu_target(m))
  gpu_target(m): >-
    next(name for name in gpu_target_space if f"#{name}.target" in (m.attrs["targets"] or ""))
  gpu_space(t): >-
    extract(t.memory_space or "", "(?<=^#gpu[.]address_space<)[a-z]+") if t.kind == "memref" else None
  # An attribution with no memory space is where its keyword says.
  attribution_class(v): >-
    class_of_key(v.attrs["attribution"], v.module.target)
      if v.attrs["attribution"] and v.pointer.memory_space is None
    else None
  is_unmapped(t, target): t.kind == "memref" and class_of_type(t, target) is None
  unmapped_types(o): >-
    [t for outer in o.introduces if known(outer) for t in outer.mentions
     if known(t) and is_unmapped(t, o.module.target)]
