int elsewhere(global int *data);

kernel void opaque(global int *data) { elsewhere(data); }  // kernvet-expect: searched-whole

kernel void plain(global int *data) { data[get_global_id(0)] = 0; }
