# Any warning of clang fails the audit, not only those that `compiler-warning` takes for faults.
rules:
  compiler-warning: {severity: off}
  no-warnings:
    for: w in warnings
    require: false
    message: "{w.message} (-W{w.option})"
