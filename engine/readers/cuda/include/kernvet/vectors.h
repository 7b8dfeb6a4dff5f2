// CUDA C++ Programming Guide, "Built-in Vector Types".
#pragma once

#ifdef __HIP__
// HIP's have constructors and operators, and are aligned to their whole size.
#define __KERNVET_ALIGN(bytes) alignas(bytes)
#define __KERNVET_METHODS(V, T, ...) typedef T value_type; typedef V __vector; \
  V() = default; explicit __KERNVET_BOTH V(T, int * = 0); __KERNVET_BOTH V(__VA_ARGS__);
#else
#define __KERNVET_ALIGN(bytes) alignas((bytes) < 16 ? (bytes) : 16)
#define __KERNVET_METHODS(...)
#endif

#define __KERNVET_VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct __KERNVET_ALIGN(2 * sizeof(T)) name##2 { T x, y; __KERNVET_METHODS(name##2, T, T, T) }; \
  struct name##3 { T x, y, z; __KERNVET_METHODS(name##3, T, T, T, T) }; \
  struct __KERNVET_ALIGN(4 * sizeof(T)) name##4 { T x, y, z, w; __KERNVET_METHODS(name##4, T, T, T, T, T) }; \
  __KERNVET_BOTH name##1 make_##name##1(T); \
  __KERNVET_BOTH name##2 make_##name##2(T, T); \
  __KERNVET_BOTH name##3 make_##name##3(T, T, T); \
  __KERNVET_BOTH name##4 make_##name##4(T, T, T, T);

__KERNVET_VECTORS(char, signed char) __KERNVET_VECTORS(uchar, unsigned char)
__KERNVET_VECTORS(short, short) __KERNVET_VECTORS(ushort, unsigned short)
__KERNVET_VECTORS(int, int) __KERNVET_VECTORS(uint, unsigned)
__KERNVET_VECTORS(long, long) __KERNVET_VECTORS(ulong, unsigned long)
__KERNVET_VECTORS(longlong, long long) __KERNVET_VECTORS(ulonglong, unsigned long long)
__KERNVET_VECTORS(float, float) __KERNVET_VECTORS(double, double)

#ifdef __HIP__
#define __KERNVET_OPERATOR(op) \
  template <class V> __KERNVET_BOTH typename V::__vector operator op(V, V); \
  template <class V> __KERNVET_BOTH typename V::__vector operator op(V, typename V::value_type); \
  template <class V> __KERNVET_BOTH typename V::__vector operator op(typename V::value_type, V); \
  template <class V, class U> __KERNVET_BOTH typename V::__vector &operator op##=(V &, U);
__KERNVET_EACH(__KERNVET_OPERATOR, +, -, *, /, %, &, |, ^)
template <class V> __KERNVET_BOTH typename V::__vector operator-(V);
template <class V, class = typename V::__vector> __KERNVET_BOTH bool operator==(V, V);
template <class V, class = typename V::__vector> __KERNVET_BOTH bool operator!=(V, V);
#endif

struct dim3 {
  unsigned x, y, z;
  __KERNVET_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __KERNVET_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __KERNVET_BOTH operator uint3() const;
};
