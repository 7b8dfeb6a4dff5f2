target triple = "spir64"

declare spir_func void @store(i32)

define spir_func void @caller() {
  call spir_func void @store(i32 0)
  ret void
}
