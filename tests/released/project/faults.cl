struct point { float3 at; };
struct sized { size_t n; };
int depth(int n) { return n ? depth(n - 1) + 1 : 0; }

kernel void flagged(global struct point *p, bool flag, struct sized s) {}
kernel void deep(global int *p) { p[get_global_id(0)] = depth(3); }
kernel void tiled(global float *p) {
  local float tile[TILE];
  tile[get_local_id(0)] = p[get_global_id(0)];
}
kernel void precise(global double *p) { p[get_global_id(0)] *= 0.5; }
