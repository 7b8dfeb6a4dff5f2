# A kernel's pointer to global memory that is never written through is `const`.
define:
  is_const(p): >-
    "const" in p.type.qualifiers or "NonWritable" in p.decorations
    or "NoWrite" in (p.attrs["FuncParamAttr"] or "")
    or "const" in (p.function.metadata["type_qual"][p.index] or "")
rules:
  const-pointers:
    severity: warning
    for: k in kernels, p in k.params
    at: p
    where: p.type.kind == "pointer" and p.space == "global" and not is_const(p)
    require: p.is_written
    message: "{k} never writes through parameter {p.index}, so that can be const"
