# No barrier stands under a condition that differs between work-items.
rules:
  uniform-barriers:
    for: o in ops, g in o.guards
    related: g.op
    where: o.kind == "barrier"
    require: not g.varies_with
    message: this barrier is under a condition that varies with {g.varies_with}
