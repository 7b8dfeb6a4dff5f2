define:
  # Diffs. A kernel is the one with its name, file and module; if several are, their order decides.
  # Of the rest, one that moved is known by its file's name, or else by its own name alone,
  # which would say nothing of a shader's `main`.
  unmoved_twin(k): >-
    next(o for o in kernels
         if o.name == k.name and o.occurrence == k.occurrence and o.module.name == k.module.name
         and o.file.origin.path == k.file.origin.path and o.file.variant == k.file.variant
         and o.execution_model == k.execution_model and o.file.is_old != k.file.is_old)
  unmatched_in_file(name, file_name, variant, is_old): >-
    [o for o in kernels
     if o.name == name and o.file.origin.name == file_name and o.file.variant == variant
     and o.file.is_old == is_old and unmoved_twin(o) is None]
  only_in_file(name, file_name, variant, is_old): >-
    next(unmatched_in_file(name, file_name, variant, is_old))
    if len(unmatched_in_file(name, file_name, variant, is_old)) == 1 else None
  twin_by_file(k): >-
    unmoved_twin(k)
    or (only_in_file(k.name, k.file.origin.name, k.file.variant, not k.file.is_old)
        if only_in_file(k.name, k.file.origin.name, k.file.variant, k.file.is_old) else None)
  unmatched(name, variant, is_old): >-
    [o for o in kernels
     if o.name == name and o.file.variant == variant and o.file.is_old == is_old
     and not is_shader(o) and twin_by_file(o) is None]
  only_unmatched(name, variant, is_old): >-
    next(unmatched(name, variant, is_old)) if len(unmatched(name, variant, is_old)) == 1 else None
  twin(k): >-
    twin_by_file(k)
    or (only_unmatched(k.name, k.file.variant, not k.file.is_old)
        if only_unmatched(k.name, k.file.variant, k.file.is_old) == k else None)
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
    first_unread(f) if f.format == "opencl-c"
    else next(p for p in problems if p.file.origin == f and p.function) if f.format in ["cuda", "hip"]
      and not is_wholly_unread(f)
    else next(p for p in problems if p.file == f)
  twin_files(f): >-
    [o for o in files
     if o.path == f.path and o.variant == f.variant and o.is_old != f.is_old and not o.is_header]
  # A file may hold several programs in strings.
  twin_file(f): next(o for o in twin_files(f) if unread_part(o)) or next(twin_files(f))
  # An unnamed struct is matched with the old parameter's own, or else with an unnamed one that is gone.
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
