gpu.module @kernels {
  gpu.func @fill(%data: memref<?xf32>, %count: index, %value: f32) kernel {
    %i = gpu.global_id x
    memref.store %value, %data[%i] : memref<?xf32> // kernvet-expect: checked-ids
    %is_inside = arith.cmpi ult, %i, %count : index
    scf.if %is_inside {
      memref.store %value, %data[%i] : memref<?xf32>
    }
    gpu.return
  }
}
