module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @host(%n: index, %f32: f32, %i32: i32, %i64: i64) {
    gpu.launch_func @kernels::@scale blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%i32 : i32)
    return
  }
}
