define:
  # Argument metadata that the input declares.
  declared(p, key): p.function.metadata[key][p.index]
  declares_lists(k): any(key in k.metadata for key in declared_list_kind)
  is_block_kernel(k): matches(k.name, "_block_invoke(_[0-9]+)?_kernel")
  list_fault(k, key): >-
    (None if key == "name" else f"the list {key} is missing") if key not in k.metadata
    else f"the list {key} has {counted(len(k.metadata[key]), 'value')} for {counted(len(k.params), 'parameter')}"
      if len(k.metadata[key]) != len(k.params)
    else f"the list {key} must hold only {'integers' if declared_list_kind[key] == 'int' else 'strings'}"
      if k.metadata_kinds[key] not in ["empty", declared_list_kind[key]]
    else None
  lists_fault(k): >-
    next(list_fault(k, key) for key in declared_list_kind if list_fault(k, key)) if declares_lists(k) else None
  has_sound_lists(k): declares_lists(k) and lists_fault(k) is None
  cir_hints_fault(k): >-
    "cl.kernel_metadata has no field" if "{}" in [k.attrs["cl.kernel_metadata"], k.attrs["cir.cl.kernel_metadata"]]
    else "a work-group size needs three integers"
      if any(len(k.metadata[key]) != 3 or k.metadata_kinds[key] != "int"
             for key in ["reqd_work_group_size", "work_group_size_hint"] if key in k.metadata)
    else None if "cir.cl.kernel_execution_metadata" in k.attrs
    else "vec_type_hint and vec_type_hint_signedness go together"
      if ("vec_type_hint" in k.metadata) != ("vec_type_hint_signedness" in k.metadata)
    else "vec_type_hint_signedness contradicts the type of vec_type_hint"
      if matches(k.metadata["vec_type_hint"][0] or "", "^(char|short|int|long)")
         != (k.metadata["vec_type_hint_signedness"][0] == "1")
    else None
  shape_fault(k): lists_fault(k) or (cir_hints_fault(k) if k.op == "cir.func" else None)

  # On most targets an image, a pipe or the like is a pointer, which only the lists tell apart.
  declares_pointer(p): declared(p, "base_type").endswith("*")
  declares_image_or_pipe(p): >-
    p.type.kind in ["image", "pipe"]
    or p.type.kind in ["pointer", "opaque"] and not p.by_value
      and ("pipe" in declared(p, "type_qual") or matches(declared(p, "base_type"), "image[123]d"))
  is_passed_pointer(p): p.type.kind == "pointer" and not p.by_value
  is_passed_value(p): p.by_value or p.type.kind in ["bool", "int", "float", "vector", "struct", "union", "array"]
  declared_scalar(p): extract(declared(p, "base_type"), "^([a-z]+)(?:[0-9]+| __attribute__.*[)])?[*]?$")
  declared_lanes(p): extract(declared(p, "base_type"), "(?:^[a-z]+|ext_vector_type[(])([0-9]+)")
  is_named_by(t, scalar): >-
    t.kind == ("float" if scalar in ["half", "float", "double"] else "int") and t.bits == declared_bits[scalar]
    and (t.signed is None or t.signed != scalar.startswith("u"))
  described_type(p): p.type.element if p.type.kind == "pointer" else p.type
  contradicts_number(p, t): >-
    (declared_lanes(p) != str(t.count) or not is_named_by(t.element, declared_scalar(p))) if t.kind == "vector"
    else declared_lanes(p) is not None or not is_named_by(t, declared_scalar(p))
  contradicts_base_type(p): >-
    is_passed_value(p) if declares_pointer(p) and not is_passed_pointer(p)
    else False if p.type.kind != "pointer" and not is_passed_value(p) or declares_image_or_pipe(p)
    else (declared_bits[declared_scalar(p)] is not None or matches(declared(p, "base_type"), "^(struct|union|enum) "))
      if is_passed_pointer(p) and not declares_pointer(p)
    else declared_bits[declared_scalar(p)] is not None and described_type(p) is not None
      and contradicts_number(p, described_type(p))
  contradicts_space(p): >-
    declared(p, "addr_space") != "0" if is_passed_value(p)
    else is_passed_pointer(p) and declares_pointer(p) and p.space is not None
      and (p.type.space is not None or numbering(p.module) == "spir")
      and declared_space[declared(p, "addr_space")] != p.space
  contradicted_list(p): >-
    "base_type" if contradicts_base_type(p)
    else "addr_space" if contradicts_space(p)
    else "access_qual" if declared(p, "access_qual") != "none" and not declares_image_or_pipe(p)
    else "type_qual" if declared(p, "type_qual") and is_passed_value(p)
    else None
