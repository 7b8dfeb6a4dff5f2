kernel void blur(global float *out) {
  local float3 tile[2048];
  *out = tile[0].x;
}
