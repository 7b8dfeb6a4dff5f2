module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @step() kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      gpu.return
    }
  }
  func.func @main(%groups: index) {
    %one = arith.constant 1 : index
    %half = arith.constant 32 : index
    %whole = arith.addi %half, %half : index
    gpu.launch_func @kernels::@step blocks in (%groups, %one, %one) threads in (%whole, %one, %one)
    // kernvet-expect: known-block, launch-size
    gpu.launch_func @kernels::@step blocks in (%groups, %one, %one) threads in (%half, %one, %one)
    return
  }
}
