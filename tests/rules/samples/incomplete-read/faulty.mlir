func.func private @f(memref<4xreal>) // kernvet-expect: incomplete-read
