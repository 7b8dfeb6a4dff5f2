spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, GroupNonUniform], []> {
  spirv.GlobalVariable @teams built_in("NumSubgroups") : !spirv.ptr<i32, Input>
}
