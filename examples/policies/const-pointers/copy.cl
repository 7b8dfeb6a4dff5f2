void put(global float *to, float value) { to[get_global_id(0)] = value; }

kernel void copy(global float *to,
                 global float *from, // kernvet-expect: const-pointers
                 global const float *scale) {
  put(to, from[get_global_id(0)] * *scale);
}
