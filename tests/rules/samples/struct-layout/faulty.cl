struct Body { float3 velocity; float mass; };

kernel void advance(global struct Body *bodies) {} // kernvet-expect: struct-layout
