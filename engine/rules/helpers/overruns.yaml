define:
  # One access out of bounds is one finding.
  is_reported_as_overrun(w): >-
    any(o.file == w.file and o.line == w.line and o.column == w.column and not is_sideways(o) for o in overruns)
  # As in `t[i] += 1`.
  is_read_for_update(o): >-
    o.action == "read"
    and any(w.action == "write" and w.kernel == o.kernel and w.file == o.file and w.line == o.line
            and w.memory == o.memory and w.index == o.index and w.work_item == o.work_item
            and join(w.tried) == join(o.tried) for w in overruns)
