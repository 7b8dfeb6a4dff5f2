module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>} {
  func.func private @f(memref<4xf32, 8>) // kernvet-expect: unmapped-memory-space
}
