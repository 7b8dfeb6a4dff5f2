struct Body { float4 velocity; float mass; };

kernel void advance(global struct Body *bodies) {}
