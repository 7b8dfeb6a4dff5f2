# A launch's block is the one that its kernel states as known_block_size.
rules:
  known-block:
    for: l in launches
    related: l.kernel
    where: l.kernel.work_group_size
    require: all(l.block[i] == l.kernel.work_group_size[i] for i in [0, 1, 2])
    message: >-
      this launch has the block {join(l.block, " x ")}, but {l.kernel} states
      {join(l.kernel.work_group_size, " x ")}
