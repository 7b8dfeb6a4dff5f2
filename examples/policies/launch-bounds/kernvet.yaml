# A CUDA or HIP kernel has __launch_bounds__, and is launched in whole warps.
rules:
  has-launch-bounds:
    for: k in kernels
    where: k.file.format in ["cuda", "hip"]
    require: k.max_work_items is not None
    message: "{k} has no __launch_bounds__"
  whole-warps:
    for: l in launches
    where: l.file.format in ["cuda", "hip"]
    require: l.block[0] * l.block[1] * l.block[2] % 32 == 0
    message: blocks of {join(l.block, " x ")} leave part of a warp of {l.kernel} idle
