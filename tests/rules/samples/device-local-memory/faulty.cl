kernel void blur(global float *out) { // kernvet-expect: device-local-memory
  local float3 tile[2049];
  *out = tile[0].x;
}
