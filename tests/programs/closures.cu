// Plain C++ but for its attributes, so that a host compiler can tell what it must compute.
struct Point { int x, y; };
template <class F> __device__ void thrice(F f) { for (int i = 0; i < 3; i++) f(i); }
#define TWICE(v) (v + v + x)

__device__ int counted(int n, int &total) {
  thrice([&](int i) { n += i; total++; });
  return n;
}

extern "C" __global__ void compute(int *in, int *out) {
  int x = in[0], y = in[1];
  constexpr int step = 7;
  auto by_value = [=](int i) { return x * i + y + step; };
  auto by_reference = [&x, y] { x += y; };
  by_reference();
  out[0] = by_value(2);
  out[1] = x;
  out[2] = counted(x, y) + y;
  auto counter = [y]() mutable { return ++y; };
  counter();
  out[3] = counter() - y;
  Point p = {x, y};
  [&] { thrice([&](auto i) { p.x += i * TWICE(y); }); }();
  out[4] = p.x;
  [p, out] { int x = p.y; out[5] = [=] { return x + p.x; }(); }();
  int row[4] = {x, y, 3, 4};
  for (int &each : row) each *= 2;
  out[6] = 0;
  for (long each : row) {
    if (each == 6) continue;
    if (each == 8) break;
    out[6] += each;
  }
  Point points[2] = {p, {1, 2}};
  out[7] = 0;
  for (auto each : points) out[7] += each.x - each.y++;
  out[8] = points[1].y;
}
