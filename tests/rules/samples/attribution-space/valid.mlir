gpu.module @m {
  gpu.func @k() workgroup(%tile: memref<4xi32, #gpu.address_space<workgroup>>) kernel {
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }
}
