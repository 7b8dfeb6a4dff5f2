define:
  # Targets. The nearest environment decides, even one that names neither target.
  environment_target(m): >-
    next((target_of_capability[c] for c in target_of_capability if c in m.capabilities),
         requested_target or "vulkan")
  is_from_clang(x): x.file.format in ["llvm-ir", "cir"]
  compiled_target(m): >-
    "opencl" if m.file.format == "opencl-c"
    else "opencl" if is_from_clang(m)
      and (m.language_version is not None or matches(m.triple or "", "^spir(v?(32|64)|-|$)"))
    else None
  launched_target(m): >-
    min(l.declaration.module.declared_target for l in m.launches if l.declaration.module.declared_target)
  crosses_targets(l): >-
    l.declaration is not None and l.module.target != l.declaration.module.target
    and any(a.type.kind == "memref" and not a.type.storage_class for a in l.args)
  launched_for_own_target(l): >-
    next(o.declaration.module.name for o in l.module.launches if o.declaration.module.target == l.module.target)
  mapping_fault(l): >-
    f"@{l.declaration.module.name} is for {l.declaration.module.target}, but the host "
    + (f"also launches @{launched_for_own_target(l)}, which is" if launched_for_own_target(l) else "is")
    + f" for {l.module.target}, so no mapping keeps every launch valid"
    if crosses_targets(l) else None
