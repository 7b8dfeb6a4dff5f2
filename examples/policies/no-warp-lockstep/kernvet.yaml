# No code relies on a warp running in lockstep, even through `volatile` memory.
rules:
  data-race: {severity: off}  # It makes such a race only a note.
  any-race:
    for: c in conflicts
    require: c.has_subgroup_barrier and c.subgroup_width <= 32
    message: "{c.work_item} and {c.other.work_item} race on {c.element}"
    steps:
      - {at: c, message: "{c.work_item} writes"}
      - {at: c.other, message: "{c.other.work_item} {c.other.action}s"}
