mappings:
  # The execution models whose work-items come in work-groups.
  kernel_models_with_groups: [Kernel, GLCompute, TaskEXT, MeshEXT, TaskNV, MeshNV]

define:
  # Witnesses. Many launches have one work-item along y and z, and one along x only if it is unused.
  assumes_y_or_z(w): '"y" in w.assumed_dimensions or "z" in w.assumed_dimensions'
  is_proved(w): not w.assumed_dimensions and w.is_block_known and not w.tried and not w.depends_on_data
  # No device has sub-groups wider than 128.
  may_be_ordered(c): c.has_subgroup_barrier and c.subgroup_width <= 128
  is_warp_synchronous(c): c.is_volatile and c.subgroup_width is not None and c.subgroup_width <= 32
  # Work-groups signal to each other through volatile memory on purpose.
  is_flag(c): c.is_volatile and c.subgroup_width is None
  # As in `t[i] += 1`, which is one finding.
  is_read_for_update(o): >-
    o.action == "read"
    and any(w.action == "write" and w.kernel == o.kernel and w.file == o.file and w.line == o.line
            and w.memory == o.memory and w.index == o.index and w.work_item == o.work_item
            and join(w.tried) == join(o.tried) for w in overruns)
  circumstances(w): >-
    f"{'with' if w.is_block_known else 'assuming'} work-groups of {join(w.block, 'x')}"
    + (f", if {join(w.tried, ' and ')}" if w.tried else "")
    + (", for some data" if w.depends_on_data else "")
  verb(a): '"reads" if a.action.endswith("read") else "writes"'
  manner(a): '" atomically" if a.action.startswith("atomic") else ""'
  how_it_diverges(d): >-
    "passes it other arguments" if d.other.action == "call"
    else ("returns first" if d.has_exited else "waits elsewhere") + ", because "
      + (f"`{d.other.text}`" if d.other.text else f"the condition at {place(d.other)}")
      + (f" depends on {join(d.ids, ' and ')}" if d.ids else " differs between them")
