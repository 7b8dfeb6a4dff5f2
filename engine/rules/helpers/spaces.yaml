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
  numbering(m): >-
    numbering_of_architecture[extract(m.triple, "^[a-z]*")] if m.triple
    else min(numbering_of_convention[f.calling_convention] for f in m.functions
             if numbering_of_convention[f.calling_convention])
  class_in(t, m): >-
    class_of_address_space[numbering(m)][t.address_space]
      if t.kind == "pointer" and t.address_space is not None and not t.space and not t.storage_class
    else class_of_type(t, m.target)
  unmapped_types(o): >-
    [t for outer in o.introduces if known(outer) for t in outer.mentions
     if known(t) and t.kind == "memref" and class_of_type(t, o.module.target) is None]
