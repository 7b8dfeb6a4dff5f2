# A remainder is taken only by a constant, since any other is slow.
rules:
  constant-divisors:
    for: o in ops
    where: o.name in ["arith.remsi", "arith.remui"]
    require: o.operands[1].constant is not None
    message: this remainder's divisor is not a constant
