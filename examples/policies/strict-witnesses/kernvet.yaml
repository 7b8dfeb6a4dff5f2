# No thread returns before a barrier, though CUDA allows it; and no index leaves its row.
rules:
  divergent-barrier: {severity: off}
  out-of-bounds: {severity: off}
  all-reach-barrier:
    for: d in divergences
    related: d.other
    require: false
    message: "{d.other.work_item} {'returns' if d.has_exited else 'waits elsewhere'}, given {d.tried}"
  index-in-range:
    for: o in overruns
    require: false
    message: "{o.work_item} uses {o.unit} {o.index} of {o.length} in {o.memory}"
