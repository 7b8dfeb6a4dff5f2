!buffer = !spirv.ptr<f32, PhysicalStorageBuffer>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, Linkage, PhysicalStorageBufferAddresses], []> {
  spirv.func @f() "None" {
    %slot = spirv.Variable {aliased_pointer, restrict_pointer} : !spirv.ptr<!buffer, Function> // kernvet-expect: psb-aliasing-conflict
    spirv.Return
  }
}
