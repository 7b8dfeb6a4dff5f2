define:
  # Functions and calls.
  linked_definitions(d): >-
    [f for f in functions
     if f.name == d.name and f.exported and f.has_body and f.file.format == d.file.format
     and f.file.is_old == d.file.is_old
     and (numbering(f.module) == numbering(d.module) or not (f.module.triple and d.module.triple))
     and (len(f.params) == len(d.params) or is_in_library(f))]
  is_in_library(f): not any(g.is_kernel for g in f.module.functions)
  # Of several definitions, nothing says which is linked. One is taken only if they all have one
  # signature and it is not the declaration's, since the call is then wrong with any of them.
  linked(d): >-
    next(linked_definitions(d), d)
      if len(linked_definitions(d)) == 1
        or all(not fits(f, d) and fits(f, next(linked_definitions(d))) for f in linked_definitions(d))
    else d
  fits(f, d): >-
    f.calling_convention == d.calling_convention and f.variadic == d.variadic
    and len(f.params) == len(d.params) and len(f.results) == len(d.results)
    and all(is_linked_as(p.type, q.type) for p in d.params for q in f.params
            if p.index == q.index and known(p.type) and known(q.type))
    and (not d.results or not known(d.result) or not known(f.result) or is_linked_as(d.result, f.result))
  # Each file has its own names for structs.
  is_linked_as(given, taken): >-
    given == taken
    or given.kind == taken.kind and given.address_space == taken.address_space
      and given.space == taken.space and given.size == taken.size

  # Calls. Nothing says which files are linked, but a kernel cannot run without what it calls, and
  # a module without kernels is there to be linked. clang judges the calls within OpenCL C.
  crosses_files(c): c.callee != c.declaration
  if_linked(c): >-
    "if the two files are linked, " if crosses_files(c) else ""
  is_judged_call(c): >-
    not crosses_files(c)
    or is_in_library(c.callee) and any(c.caller in k.reachable for k in c.module.functions if k.is_kernel)
  mixes_conventions(c): >-
    c.calling_convention and c.callee.calling_convention
    and c.calling_convention != c.callee.calling_convention
  # To LLVM, the pointers of one space are one type.
  is_passed_as(given, taken, c): >-
    is_linked_as(given, taken) if crosses_files(c)
    else given == taken
      or given.kind == "pointer" and taken.kind == "pointer" and c.file.format != "cir"
      and given.address_space is not None and given.address_space == taken.address_space
  wrong_argument(c): >-
    next(a for a in c.args for p in c.callee.params
         if p.index == a.index and known(a.type) and known(p.type) and not is_passed_as(a.type, p.type, c))
  call_fault(c): >-
    f"passes {counted(len(c.args), 'argument')}, but {c.callee} takes {'at least ' if c.callee.variadic else ''}{len(c.callee.params)}"
      if len(c.args) < len(c.callee.params) or len(c.args) > len(c.callee.params) and not c.callee.variadic
    else f"passes {wrong_argument(c).type} as argument {wrong_argument(c).index}, but {c.callee} takes {c.callee.params[wrong_argument(c).index].type}"
      if wrong_argument(c) is not None
    else f"expects {join(c.results) or 'nothing'} back, but {c.callee} returns {join(c.callee.results) or 'nothing'}"
      if known(c.results) and (len(c.results) != len(c.callee.results)
         or len(c.results) == 1 and not is_passed_as(c.results[0], c.callee.results[0], c)
         or len(c.results) > 1 and join(c.results) != join(c.callee.results))
    else None

  # Recursion. CUDA and HIP allow it.
  may_recurse(k): >-
    k.calling_convention in ["ptx_kernel", "amdgpu_kernel"] and not k.module.language_version
  first_recursive(k): >-
    k if k.in_cycle else next(f for g in k.reachable if not g.in_cycle for f in g.callees if f.in_cycle)
  next_in_cycle(f): next(g for g in f.callees if f in g.cycle)
