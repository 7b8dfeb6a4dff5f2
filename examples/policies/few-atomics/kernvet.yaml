# A kernel has at most so many atomics, with those of the functions that it calls.
mappings:
  most_atomics: 1
define:
  atomics(k): count(o.kind == "atomic" for f in k.reachable for o in f.ops)
rules:
  few-atomics:
    for: k in kernels
    require: atomics(k) <= most_atomics
    message: "{k} has {atomics(k)} atomics, and may have {most_atomics}"
