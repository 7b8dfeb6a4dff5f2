kernel void compares(global int *a) { a[get_global_id(0)] == 1; }  // kernvet-expect: no-warnings

kernel void assigns(global int *a) { a[get_global_id(0)] = 1; }
