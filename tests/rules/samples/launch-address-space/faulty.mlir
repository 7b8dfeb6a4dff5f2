module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%data: memref<8xf32, #gpu.address_space<workgroup>>) kernel {
      gpu.return
    }
  }
  func.func @host(%n: index, %data: memref<8xf32>) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) // kernvet-expect: launch-address-space
        args(%data : memref<8xf32>)
    return
  }
}
