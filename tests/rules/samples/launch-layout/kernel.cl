typedef struct { int count; float2 step; } Walk;
kernel void layout(Walk walk) {}
