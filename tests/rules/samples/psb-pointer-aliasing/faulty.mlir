!buffer = !spirv.ptr<f32, PhysicalStorageBuffer>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, Linkage, PhysicalStorageBufferAddresses], []> {
  spirv.func @f() "None" {
    %slot = spirv.Variable : !spirv.ptr<!buffer, Function> // kernvet-expect: psb-pointer-aliasing
    spirv.Return
  }
}
