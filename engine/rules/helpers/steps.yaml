define:
  # The variables that a memory total names. The largest has rank 1.
  largest_variable(k, space, rank): >-
    next(v for first in [order_after(k, space, "")]
           for second in [order_after(k, space, first)] for third in [order_after(k, space, second)]
           for v in sized_variables(k, space)
           if size_order(v) == (first if rank == 1 else second if rank == 2 else third))
  order_after(k, space, previous): min(size_order(v) for v in sized_variables(k, space) if size_order(v) > previous)
  sized_variables(k, space): >-
    [v for m in {f.module for f in k.reachable} for v in m.variables
       if (v in variables_in(k, space) or v in globals_in(k, space)) and known(v.type.size)]
  size_order(v): >-
    f"{10**18 - v.type.size:019} {v.file.path} {v.line or 0:09} {v.column or 0:09} {v.label} {v.name}"
  size_text(v): f"{v.name or v.label or v.op} takes {counted(v.type.size, 'byte')}"
  largest_buffer(k, space): >-
    next(p for most in [max(buffer_bytes(q) for q in k.params if buffer_bytes(q) > 0 and q.space == space)]
           for p in k.params if p.space == space and buffer_bytes(p) == most)
  buffer_text(p): f"{param_name(p)} points to {counted(buffer_bytes(p), 'byte')}"

  # Both ends of a call.
  call_text(c): >-
    f"the call passes ({join(c.args)})"
    + (f" and expects {join(c.results) or 'nothing'} back" if known(c.results) else "")
  callee_text(f): >-
    f"{f} takes ({join(p.type for p in f.params)}{', ...' if f.variadic else ''}) and returns {join(f.results) or 'nothing'}"
