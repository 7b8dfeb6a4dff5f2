# No barrier stands under a condition that differs between work-items.
rules:
  divergent-barrier: {severity: off}  # The built-in rule asks for a witness, and this one does not.
  uniform-barriers:
    for: o in ops, g in o.guards
    related: g.op
    where: o.kind == "barrier"
    require: not g.varies_with
    message: this barrier is under a condition that varies with {g.varies_with}
