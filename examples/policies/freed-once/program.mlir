func.func @main() -> memref<4xf32> {
  %freed = gpu.alloc () : memref<4xf32>
  %leaked = gpu.alloc () : memref<4xf32> // kernvet-expect: freed-once
  %twice = gpu.alloc () : memref<4xf32> // kernvet-expect: freed-once
  %returned = gpu.alloc () : memref<4xf32>
  gpu.dealloc %freed : memref<4xf32>
  gpu.dealloc %twice : memref<4xf32>
  gpu.dealloc %twice : memref<4xf32>
  return %returned : memref<4xf32>
}
