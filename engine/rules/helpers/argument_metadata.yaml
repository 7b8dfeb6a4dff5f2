define:
  # Argument metadata, as clang writes it. `kernels` shows these six, and `emit` embeds them.
  is_arg_pointer(p): p.type.kind in ["pointer", "memref"] and not p.by_value
  is_arg_restrict(p): >-
    "restrict" in p.qualifiers or "Restrict" in p.decorations or "llvm.noalias" in p.attrs
  arg_star(p): '"*" if is_arg_pointer(p) else ""'
  arg_subject(p): p.type.element.innermost if p.type.kind in ["pointer", "memref", "pipe"] else p.type
  short_name(text): sub(sub(text, "^unsigned ", "u"), "^(signed|__(read_only|write_only|read_write)) ", "")
  lane_name(t): >-
    ("u" if t.signed == False else "") + opencl_integer[t.bits] if t.kind == "int" and opencl_integer[t.bits]
    else opencl_float[float_bits(t)] or t.spelling if t.kind == "float"
    else opencl_kind[t.kind] or t.spelling
  opencl_name(t): >-
    "void" if t is None
    else lane_name(t.element) + str(t.count) if t.kind == "vector"
    else t.kind + " " + sub(t.name, "^(struct|union)[.]", "") if t.kind in ["struct", "union"] and t.name
    else t.name or t.spelling if t.kind in ["image", "opaque"]
    else lane_name(t)
  opencl_base_name(t): >-
    f"{lane_name(t.element)} __attribute__((ext_vector_type({t.count})))" if t.kind == "vector"
    else opencl_name(t)
