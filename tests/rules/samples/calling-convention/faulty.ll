target triple = "spir64"

declare spir_func void @store(i32)

define spir_func void @caller() {
  call void @store(i32 0) ; kernvet-expect: calling-convention
  ret void
}
