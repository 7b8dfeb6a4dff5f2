!buffer = !spirv.ptr<!spirv.struct<(f32 [0])>, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @input bind(0, 0) : !buffer
  spirv.GlobalVariable @weights bind(1, 0) : !buffer
  spirv.GlobalVariable @output bind(0, 0) : !buffer // kernvet-expect: unique-bindings
}
