module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%data: f32) kernel {
      gpu.return
    }
  }
  func.func @host(%n: index, %data: f32) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%data : f32)
    return
  }
}
