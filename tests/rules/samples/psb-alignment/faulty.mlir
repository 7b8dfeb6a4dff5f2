!buffer = !spirv.ptr<f32, PhysicalStorageBuffer>
spirv.module PhysicalStorageBuffer64 GLSL450 requires #spirv.vce<v1.5, [Shader, Linkage, PhysicalStorageBufferAddresses], []> {
  spirv.func @f(%data: !buffer {spirv.decoration = #spirv.decoration<Restrict>}) "None" {
    %value = spirv.Load "PhysicalStorageBuffer" %data ["Aligned", 6] : f32 // kernvet-expect: psb-alignment
    spirv.Return
  }
}
