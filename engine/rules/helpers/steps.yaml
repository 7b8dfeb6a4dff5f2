define:
  # The variables that a memory total names. The largest has rank 1.
  largest_variable(k, space, rank): >-
    next(v for v in sized_variables(k, space)
           if count(outranks(w, v) for w in sized_variables(k, space)) == rank - 1)
  sized_variables(k, space): >-
    [v for m in {f.module for f in k.reachable} for v in m.variables
       if (v in variables_in(k, space) or v in globals_in(k, space)) and known(v.type.size)]
  outranks(v, w): v.type.size > w.type.size or v.type.size == w.type.size and source_order(v) < source_order(w)
  source_order(v): f"{v.file.path} {v.line or 0:09} {v.column or 0:09} {v.label} {v.name}"
  size_text(v): f"{v.name or v.label or v.op} takes {counted(v.type.size, 'byte')}"

  # Both ends of a call.
  call_text(c): >-
    f"the call passes ({join(c.args)})"
    + (f" and expects {join(c.results) or 'nothing'} back" if known(c.results) else "")
  callee_text(f): >-
    f"{f} takes ({join(p.type for p in f.params)}{', ...' if f.variadic else ''}) and returns {join(f.results) or 'nothing'}"
