# Each gpu.alloc that its function does not return is freed there, exactly once.
define:
  frees(o): >-
    count(u.kind == "free" and u.operands[-1].definition == o for u in o.users)
rules:
  freed-once:
    for: o in ops
    where: o.name == "gpu.alloc" and not any(u.kind == "return" for u in o.users)
    require: frees(o) == 1
    message: this buffer is freed {frees(o)} times
