define:
  # Launches. Each check applies only to the launches that passed those before it.
  launch_fault(l): >-
    None if is_cuda(l)
    else f"the launch stands in the kernel {l.function}, and only a host can launch" if l.function.is_kernel
    else None if l.file.format not in ["mlir", "cir"] or l.declaration.op == "gpu.launch"
    else "its module lacks the attribute gpu.container_module"
      if "gpu.container_module" not in l.container.attrs
    else "its module has no symbol of the first name" if l.holder is None
    else None if l.holder == "gpu.binary"
    else "the first name is a " + l.holder + ", not a gpu.module" if l.holder != "gpu.module"
    else "the gpu.module has no such function" if l.declaration is None
    else "that function is not marked as a kernel"
      if "gpu.kernel" not in l.declaration.attrs and "kernel" not in l.declaration.attrs
    else None
  has_signature(l): l.declaration.op == "gpu.func" and launch_fault(l) is None
  is_comparable(l): has_signature(l) and len(l.args) == len(l.declaration.params)
