target triple = "spir64"

; kernvet-expect: const-pointers
define spir_kernel void @move(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %value = load float, ptr addrspace(1) %from
  store float %value, ptr addrspace(1) %to
  ret void
}
