define:
  # Diffs. A kernel is the one with its name, file and module; if several are, their order decides.
  # Of the rest, one that moved is known by its file's name, or else by its own name alone,
  # which would say nothing of a shader's `main`.
  namesakes(k): >-
    [o for f in files if f.path == k.file.origin.path and f.variant == k.file.variant
     for m in modules if m.file == f and m.name == k.module.name
     for o in m.functions if o.name == k.name and o.is_kernel
     and o.execution_model == k.execution_model]
  namesake_rank(k): >-
    count(o.module.index < k.module.index or o.module == k.module and (o.line or 0) < (k.line or 0)
          for o in namesakes(k) if o.file.is_old == k.file.is_old)
  unmoved_twin(k): >-
    next(o for o in namesakes(k)
         if o.file.is_old != k.file.is_old and namesake_rank(o) == namesake_rank(k))
  strays(k): >-
    [o for f in files if f.name == k.file.origin.name and f.variant == k.file.variant
     for m in modules if m.file == f
     for o in m.functions if o.name == k.name and o.is_kernel and unmoved_twin(o) is None]
  twin_by_file(k): >-
    unmoved_twin(k)
    or next(o for o in strays(k) if o.file.is_old != k.file.is_old and len(strays(k)) == 2)
  loners(k): >-
    [o for o in kernels if not is_shader(k) and o.name == k.name
     and o.file.variant == k.file.variant and not is_shader(o) and twin_by_file(o) is None]
  twin(k): >-
    twin_by_file(k)
    or next(o for o in loners(k) if o.file.is_old != k.file.is_old and len(loners(k)) == 2)
  # A parameter is the one with its name, or else the one in its position if neither has a match.
  param_named(p, k): next(q for q in k.params if q.name == p.name) if p.name else None
  twin_param(p, k): >-
    param_named(p, k)
    or next(q for q in k.params if q.index == p.index and param_named(q, p.function) is None)
  param_names(k): join(p.name or p.spelling for p in k.params)
  carried_type(p): p.type.element if p.type.kind == "pointer" else p.type.spaceless
  exact_space(p): p.storage_class or p.space or p.type.memory_space
  is_same_struct(a, b): a.kind == "struct" and b.kind == "struct" and a.name == b.name
  is_same_type(a, b): a.spelling == b.spelling and a.access == b.access or is_same_struct(a, b)
  # A change may hide behind a typedef, or behind one of LLVM's opaque pointers.
  told_type(p, other): >-
    p.spelling if p.spelling != other.spelling
    else p.type.spelling if p.type.spelling != other.type.spelling
    else declared(p, "base_type")
  told_space(p, other): p.space if p.space and p.space != other.space else exact_space(p)
  unread_part(f): >-
    first_unread(f) if f.format == "opencl-c" else next(p for p in problems if p.file == f)
  twin_file(f): >-
    next(o for o in files
         if o.path == f.path and o.variant == f.variant and o.is_old != f.is_old and not o.is_header)
  # A struct without a name is known by being the one passed, or by taking another's place.
  vanished_structs(p): >-
    [t for t in p.previous.type.mentions if t.kind == "struct" and not t.name
     and t != carried_type(p.previous) and t not in p.type.mentions]
  previous_struct(p, s): >-
    None if s in p.previous.type.mentions
    else next(t for t in p.previous.type.mentions if is_same_struct(s, t)) if s.name
    else (carried_type(p.previous) if is_same_struct(s, carried_type(p.previous)) else None)
      if s == carried_type(p)
    else next(t for t in vanished_structs(p) if is_same_layout(s, t)) or next(vanished_structs(p))
  is_same_layout(a, b): >-
    a.size == b.size and len(a.members) == len(b.members)
    and all(m.offset == n.offset and is_same_type(m.type, n.type) for m in a.members
            for n in b.members if n.index == m.index or m.name and n.name == m.name)
  struct_layout(t): >-
    f"{t.size} bytes ({join(f'{m.type} {m.name or m.index} at {m.offset}' for m in t.members)})"
  declared_capabilities(k): "[c for s in k.module.scopes for c in s.capabilities]"
  added_capabilities(k): >-
    {c for c in declared_capabilities(k) if c not in declared_capabilities(k.previous)}
