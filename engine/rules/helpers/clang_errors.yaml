define:
  # clang's errors. After one that only incomplete-read reports, later ones may be artefacts of its recovery.
  rule_of_text(e): >-
    next(clang_error[pattern] for pattern in clang_error
         if e.cause is None and e.file.format == "opencl-c" and matches(e.message, pattern))
  is_about_signature(e): >-
    e.function.is_kernel and (e.param is not None or e.message.startswith("kernel must"))
  rule_of_problem(e): >-
    "device-feature" if e.cause == "missing-feature"
    else "not-audited" if e.cause in ["skipped-kernel", "unsupported-language"]
    else "assumed-setting" if e.cause in ["assumed-setting", "found-setting"]
    else "not-audited" if e.cause in ["unread-string", "template", "fragment"] or is_unread_cuda(e)
    else "pointer-address-space" if e.cause == "newer-version"
    else None if rule_of_text(e) == "kernel-param" and not is_about_signature(e) else rule_of_text(e)
  is_wholly_unread(f): not any(m.file == f for m in modules)
  is_about_spaces(e): >-
    any(clang_error[pattern] == "pointer-address-space" and matches(e.message, pattern) for pattern in clang_error)
  is_read_elsewhere(e): any(k.file.path == e.file.path and k.line == e.line for k in kernels)
  fails_for_lack_of(f, d, extension): >-
    any(e.file.origin == f and e.device == d.name and e.subject == extension for e in problems
        if e.cause == "missing-feature")
  variant_text(f): f" (as {f.variant})" if f.variant else ""
  first_unread(f): next(e for e in problems if e.file.origin == f and rule_of_problem(e) is None)
  has_unread_param(p): any(e.param == p and rule_of_problem(e) is None for e in problems if e.param)
  has_unread_part(f): any(e.function == f and rule_of_problem(e) is None for e in problems if e.function)
  has_unread_declaration(f): >-
    any(e.file.origin == f and e.function is None and rule_of_problem(e) is None for e in problems)
  is_genuine(e): >-
    known(e.param.type) and all(known(t) for t in e.param.type.mentions) and not has_unread_param(e.param)
      if e.param
    else not (has_unread_part(e.function) or has_unread_declaration(e.file.origin)) if e.function
    else first_unread(e.file.origin) is None
  clang_param_fault(p): >-
    next(e.message for e in problems
         if p and e.param == p and rule_of_problem(e) == "kernel-param" and is_genuine(e))
  needs_later_version(e): >-
    matches(e.subject, "^(pipe|(queue|clk_event|ndrange|reserve_id)_t|to_(global|local|private)"
                       "|enqueue_kernel|(atomic|memory_order|memory_scope|work_group)_[a-z_]+)$")
    and any(m.file == e.file.origin and m.language_version < 200 for m in modules)
  problem_text(e): >-
    f"`{e.subject}` was not found: pass `-I` with its folder" if e.cause == "missing-header"
    else e.message if e.cause is None or e.cause == "unknown-name"
    else f"`{e.subject}` is a built-in of another target than spir64" if e.subject.startswith("__builtin_")
    else f"`{e.subject}` is not defined before OpenCL C 2.0: pass `--std CL2.0`" if needs_later_version(e)
    else f"`{e.subject}` is not defined: pass `-D {e.subject}=...`"

  # The stand-ins of all variants of a file, without their repeats in the functions that use them.
  stand_ins_of(path): >-
    [e for e in problems if e.cause == "assumed-setting" and e.function is None and e.file.path == path]
  # A stand-in may hide floats of this width, or choose the branch that has them.
  is_sure_of_floats(k, bits): >-
    all(f.is_settled for f in k.reachable) if first_computing_with(k, bits) is None
    else first_computing_with(k, bits).is_settled or declares_floats(first_computing_with(k, bits), bits)
  declares_floats(f, bits): >-
    any(float_bits(v.type.innermost) == bits for v in f.variables if known(v.type))
    or any(float_bits(p.type.element or p.type) == bits for p in f.params if known(p.type) and known(p.type.element))
