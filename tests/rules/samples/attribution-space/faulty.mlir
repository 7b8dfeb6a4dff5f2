gpu.module @m {
  gpu.func @k() workgroup(%tile: memref<4xi32, #gpu.address_space<private>>) kernel { // kernvet-expect: attribution-space
    %bytes = gpu.dynamic_shared_memory : memref<?xi8> // kernvet-expect: attribution-space
    gpu.return
  }
}
