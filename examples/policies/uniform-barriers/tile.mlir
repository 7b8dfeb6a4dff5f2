gpu.module @kernels {
  gpu.func @tile(%rows: index) kernel {
    %y = gpu.thread_id y
    %group = gpu.block_id x
    %is_first_half = arith.cmpi ult, %y, %rows : index
    %is_first_group = arith.cmpi ult, %group, %rows : index
    scf.if %is_first_half {
      gpu.barrier // kernvet-expect: uniform-barriers
    }
    scf.if %is_first_group {
      gpu.barrier
    }
    gpu.return
  }
}
