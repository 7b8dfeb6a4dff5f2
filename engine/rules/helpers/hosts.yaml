define:
  # OpenCL hosts. A handle may be one of several kernels, and a fault must hold for them all.
  is_host(x): x.file.format in ["c", "c++", "python"]
  is_reading_for(f, h): >-
    f.origin.path in h.sources and f.is_old == h.file.is_old
    and (h.options is None or f.host_options == h.options)
  kernels_of(h): >-
    [k for k in kernels if k.name == h.name and known(h.sources) and is_reading_for(k.file, h)]
  kernels_for(x): "[k for h in x.handles for k in kernels_of(h)]"
  first_kernel(x): next(kernels_for(x)) if known(x.handles) else None
  first_param(a): next(p for p in first_kernel(a).params if known(a.index) and p.index == a.index)
  params_for(a): "[p for k in kernels_for(a) for p in k.params if p.index == a.index]"
  is_guessed(f): >-
    any(e.file.origin == f and (e.cause in ["assumed-setting", "template", "unread-string"]
                                or rule_of_problem(e) is None) for e in problems)
  # A kernel that surely is not there cannot be the one that is given arguments.
  is_surely_missing(h): >-
    known(h.sources) and not kernels_of(h)
    and (h.is_fixed and not any(e.subject == h.name for e in problems if e.cause == "skipped-kernel")
         and not any(is_guessed(f) for f in files if not f.is_header and is_reading_for(f, h)))
  is_settled(h): >-
    (h.is_fixed or h.is_exact and not any(is_guessed(k.file.origin) for k in kernels_of(h)))
    and len(kernels_of(h)) > 0
    or is_surely_missing(h)
  is_resolved(x): >-
    known(x.handles) and first_kernel(x) is not None and all(is_settled(h) for h in x.handles)
  is_matched(a): known(a.index) and is_resolved(a) and all(a.index < len(k.params) for k in kernels_for(a))
  obstacle(x): >-
    "its kernel is not known" if not known(x.handles)
    else "its kernel was not found" if first_kernel(x) is None
    else "its kernel depends on settings that are not known"
  told_argument(a): f"argument {a.index} of {a.kernel}"
  told_param(p): f"the kernel, declared at {place(p)}, takes {p.spelling} {p.name or ''}".strip()

  unset_params(l, k): "[p for p in k.params if p.index not in l.given]"

  is_memory(p): p.type.kind in ["pointer", "image", "pipe"]
  is_local(p): p.type.kind == "pointer" and p.space == "local"
  # A size with no value is also how a null buffer is given.
  space_fault(a, p): >-
    is_local(p) and a.passing in ["buffer", "value", "sampler"]
    or is_memory(p) and not is_local(p) and a.passing == "local" and not (known(a.size) and a.size == 8)
  lane(t): t.innermost.element if t.innermost.kind == "vector" else t.innermost
  # Hosts keep a half in an integer, and anything in bytes.
  mixes_numbers(given, taken): >-
    given.kind == "float" and taken.kind in ["int", "enum"]
    or given.kind == "int" and given.size > 1 and taken.kind == "float" and taken.bits != 16
  # `numpy.float32(x)` is an array if `x` is a list.
  may_be_array(a, p): >-
    a.file.format == "python" and known(a.type) and a.type.kind in ["int", "float"]
    and p.type.kind in ["vector", "struct"]
  type_fault(a, p): >-
    False if is_local(p) or a.passing == "local" and is_memory(p)
    else a.size != 8 or a.passing == "sampler" or a.passing == "value" and known(a.type) and a.type.kind == "float"
      if is_memory(p)
    else a.size != 8 or a.passing == "buffer" if p.type.kind in ["sampler", "queue"]
    else undecided("a NumPy scalar may be an array") if may_be_array(a, p)
    else a.passing in ["local", "buffer", "sampler"]
      or a.size != p.type.size and not layout_fault(a, p)
      or mixes_numbers(lane(a.type), lane(p.type))
  told_value(a): >-
    "a size with no value" if a.passing == "local"
    else f"a {a.passing}" if a.passing in ["buffer", "sampler"] and known(a.size) and a.size == 8
    else f"{a.type}" if known(a.type) and known(a.type.size) and known(a.size) and a.size == a.type.size
    else f"{counted(a.size, 'byte')} of {a.type}" if known(a.type)
    else counted(a.size, "byte")

  # Members go by their names, or else by their order.
  twin_member(m, t): >-
    next(n for n in t.members if m.name and n.name == m.name)
    or next(n for n in t.members if n.index == m.index and len(t.members) == len(m.owner.members)
            and not any(n.name == o.name for o in m.owner.members))
  moved_member(given, taken): >-
    next(m for m in given.members if twin_member(m, taken) and m.offset != twin_member(m, taken).offset)
  layout_fault(a, p): >-
    known(a.type) and a.type.kind == "struct" and p.type.kind == "struct"
    and (a.type.size != p.type.size or moved_member(a.type, p.type) is not None)
  told_layout(given, taken): >-
    f"has {moved_member(given, taken)} at offset {moved_member(given, taken).offset}, but the kernel's has it at {twin_member(moved_member(given, taken), taken).offset}"
      if moved_member(given, taken)
    else f"takes {given.size} bytes, but the kernel's takes {taken.size}"

  # Launches in every format.
  contradicts(l, k): >-
    len(k.work_group_size) > 0
    and any(known(l.block[axis]) and l.block[axis] != (k.work_group_size[axis] or 1) for axis in [0, 1, 2])
  least_items(l): extent_or_one(l.block[0]) * extent_or_one(l.block[1]) * extent_or_one(l.block[2])
  extent_or_one(n): min(n, 2**20) if known(n) else 1
  told_block(l): f"{l.block[0]} x {l.block[1]} x {l.block[2]}"

  # Diffs. A host has changed with a kernel if it gives other arguments than before, and all fit.
  handles_for(k): "[h for h in handles if h.name == k.name and k in kernels_of(h)]"
  launches_for(k): >-
    [l for l in launches if known(l.handles) for h in l.handles if h.name == k.name and k in kernels_of(h)]
  arguments_for(k): >-
    [a for a in arguments if known(a.handles) for h in a.handles if h.name == k.name and k in kernels_of(h)]
  given_in(path, k): >-
    join(sorted({f"{a.index} {a.passing} {a.size} {a.type.spelling if known(a.type) else ''}"
                 for a in arguments_for(k) if a.file.path == path}))
  fits_kernel(a): >-
    is_matched(a)
    and all(known(type_fault(a, p)) and not (type_fault(a, p) or space_fault(a, p) or layout_fault(a, p))
            for p in params_for(a))
  has_lost_host: >-
    any(not known(a.handles) for a in arguments if not a.file.is_old)
    or any(h.name is None for h in handles if not h.file.is_old)
  hosts_changed_with(k): known(hosts_fit_anew(k)) and hosts_fit_anew(k)
  hosts_fit_anew(k): >-
    not is_public(k) and not has_lost_host and len(launches_for(k)) > 0
    and all(known(l.given) and not unset_params(l, k) for l in launches_for(k))
    and all(fits_kernel(a) and given_in(a.file.path, k) != given_in(a.file.path, k.previous)
            for a in arguments_for(k))
  hosts_dropped(k): >-
    not is_public(k) and not has_lost_host and len(handles_for(k)) > 0
    and not any(h.name == k.name and not h.file.is_old for h in handles)
