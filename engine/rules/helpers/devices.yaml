define:
  # What a kernel asks of a device. Each variable counts once, however many paths reach it.
  bytes_in(k, space): >-
    sum(v.type.size for f in k.reachable for v in f.variables if is_data_in(v, space))
    + sum(v.type.size for v in {v for f in k.reachable for v in f.globals if is_data_in(v, space)})
  is_data_in(v, space): v.space == space and v.type.innermost.kind not in ["image", "sampler"]
  constant_bytes(k): bytes_in(k, "constant")
  constant_params(k): >-
    count(space == "2" for space in k.metadata["addr_space"]) if "addr_space" in k.metadata
    else count(p.space == "constant" and p.type.kind in ["pointer", "memref"] and not p.by_value for p in k.params)
  param_bytes(p): >-
    p.type.element.size if p.by_value and p.type.element
    else 8 * (1 + p.type.dynamic_values) if p.type.kind == "memref"
    else 8 if p.type.kind in ["image", "sampler", "pipe", "queue"]
    else p.type.size
  argument_bytes(k): sum(param_bytes(p) for p in k.params)
  work_items(k): k.work_group_size[0] * (k.work_group_size[1] or 1) * (k.work_group_size[2] or 1)
  is_shader(k): k.execution_model not in [None, "Kernel"]
  float_bits(t): >-
    t.element.bits if t.kind == "vector" and t.element.kind == "float" and t.element.spelling != "bf16"
    else t.bits if t.kind == "float" and t.spelling not in ["bf16", "bfloat"]
    else None
  # clang folds a constant scalar, and widens a float for printf only on a device that has doubles.
  is_notional(o, t): >-
    o.name.startswith("cl.") and t.kind == "float" and ("constant" in o.attrs or "promoted" in o.attrs)
  computes_with(f, bits): >-
    any(float_bits(t) == bits for o in f.ops for t in o.types
        if known(t) and o.name not in ["alloca", "getelementptr"] and not is_notional(o, t))
    or any(float_bits(t) == bits for o in f.ops for t in o.results if known(t) and not is_notional(o, t))
  first_computing_with(k, bits): next(f for f in k.reachable if f.has_body and computes_with(f, bits))
