// Plain C++ but for its attributes, so that a host compiler can tell what it must compute.
struct Count { int n; __device__ int next() { return ++n; } };
struct Named { long tag; };
struct Pair : Named, Count {
  short low;
  __device__ Pair(int a, int b = 3) : Named{a}, Count{b}, low(a - b) { tag *= 2; }
  __device__ Pair &operator+=(const Pair &other) { n += other.n; low ^= other.low; return *this; }
  __device__ int sum() const { return tag + n + low; }
  __device__ operator int() const { return low; }
  static constexpr int size = 5;
};
struct Packed { union { struct { char a, b; }; short both; }; };
template <class T, int N> struct Row {
  T items[N];
  __device__ T &operator[](int i) { return items[i % N]; }
};
namespace util {
__device__ void exchange(int &a, int &b) { int t = a; a = b; b = t; }
__device__ int &larger(int &a, int &b) { return a > b ? a : b; }
template <int N> __device__ int power(int x) {
  if constexpr (N == 0) return 1; else return x * power<N - 1>(x);
}
template <class... T> __device__ int total(T... xs) { return (xs + ... + sizeof...(xs)); }
template <int (*F)(int)> __device__ int twice(int x) { return F(F(x)); }
}
enum class Mode { a = 2, b };

extern "C" __global__ void compute(int *in, int *out) {
  int x = in[0], y = in[1];
  Pair p(x), q{y, x};
  (p += q) += q;
  out[0] = p.sum();
  out[1] = p.next() + Pair::size + p.size;
  Count &base = q;
  base.n += 7;
  out[2] = q.sum() + static_cast<Pair &>(base).low + q;
  util::exchange(x, y);
  util::larger(x, y) += 100;
  out[3] = x - 2 * y;
  Row<int, 3> row = {{1, 2, 3}};
  Row<int, 3> copy = row;
  row[4] = x;
  copy = row;
  out[4] = copy[1] + copy[2];
  out[5] = util::twice<util::power<2>>(y & 7) + util::total(x, y, 1);
  Packed packed;
  packed.both = x;
  out[6] = packed.a + 3 * packed.b + reinterpret_cast<char &>(y);
  if (int d = x - y; d > 0) out[7] = d; else out[7] = int(Mode::b) - d + int();
  auto square = [](int v) { return v * v; };
  out[8] = square(x);
}
