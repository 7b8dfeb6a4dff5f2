// What the two kinds of 16-bit floats have in common.
#pragma once

#define __KERNVET_HALF_OPERATOR(H, op) \
  __KERNVET_BOTH H operator op(const H &, const H &); __KERNVET_BOTH H &operator op##=(H &, const H &);
#define __KERNVET_HALF_OPERATORS(H) \
  __KERNVET_HALF_OPERATOR(H, +) __KERNVET_HALF_OPERATOR(H, -) __KERNVET_HALF_OPERATOR(H, *) \
  __KERNVET_HALF_OPERATOR(H, /) __KERNVET_BOTH H operator-(const H &), operator+(const H &); \
  __KERNVET_BOTH bool operator==(const H &, const H &), operator!=(const H &, const H &), \
    operator<(const H &, const H &), operator<=(const H &, const H &), \
    operator>(const H &, const H &), operator>=(const H &, const H &);
#define __KERNVET_HALF_NUMBER(H, T) __KERNVET_BOTH H(T); __KERNVET_BOTH H &operator=(T);
#define __KERNVET_HALF_INTEGER(H, T) __KERNVET_HALF_NUMBER(H, T) __KERNVET_BOTH operator T() const;

#define __KERNVET_HALF_MATH(H, h) \
  __KERNVET_BOTH H h##ceil(H), h##cos(H), h##exp(H), h##exp2(H), h##exp10(H), h##floor(H), h##log(H), \
    h##log2(H), h##log10(H), h##rcp(H), h##rint(H), h##rsqrt(H), h##sin(H), h##sqrt(H), h##tanh(H), \
    h##trunc(H), __##h##div(H, H);
#define __KERNVET_HALF_ARITHMETIC(H, n) \
  __KERNVET_BOTH H __habs##n(H), __hneg##n(H), __hadd##n(H, H), __hsub##n(H, H), __hmul##n(H, H), \
    __hadd##n##_rn(H, H), __hsub##n##_rn(H, H), __hmul##n##_rn(H, H), __hadd##n##_sat(H, H), \
    __hmax##n(H, H), __hmin##n(H, H), __hfma##n(H, H, H), __hfma##n##_relu(H, H, H);
#define __KERNVET_HALF_TEST(H, H2, test) __KERNVET_BOTH bool __h##test(H, H), __hb##test##2(H2, H2); \
  __KERNVET_BOTH H2 __h##test##2(H2, H2); __KERNVET_BOTH unsigned __h##test##2_mask(H2, H2);
#define __KERNVET_HALF_ROUNDED(R, name, T) \
  __KERNVET_BOTH R name##_rn(T), name##_rz(T), name##_ru(T), name##_rd(T);
#define __KERNVET_HALF_CONVERSION(name, H, other, T) \
  __KERNVET_HALF_ROUNDED(H, __##other##2##name, T) __KERNVET_HALF_ROUNDED(T, __##name##2##other, H)

#define __KERNVET_HALVES(name, H, H2) \
  struct H##_raw { unsigned short x; }; \
  struct alignas(4) H2##_raw { unsigned short x, y; }; \
  struct H { \
    unsigned short __x; \
    H() = default; \
    __KERNVET_HALF_NUMBER(H, float) __KERNVET_HALF_NUMBER(H, double) \
    __KERNVET_HALF_INTEGER(H, const H##_raw) \
    __KERNVET_HALF_INTEGER(H, short) __KERNVET_HALF_INTEGER(H, unsigned short) \
    __KERNVET_HALF_INTEGER(H, int) __KERNVET_HALF_INTEGER(H, unsigned) \
    __KERNVET_HALF_INTEGER(H, long) __KERNVET_HALF_INTEGER(H, unsigned long) \
    __KERNVET_HALF_INTEGER(H, long long) __KERNVET_HALF_INTEGER(H, unsigned long long) \
    __KERNVET_BOTH operator float() const; \
    __KERNVET_BOTH operator bool() const; \
    __KERNVET_BOTH operator signed char() const; \
    __KERNVET_BOTH operator unsigned char() const; \
  }; \
  struct alignas(4) H2 { \
    H x, y; \
    H2() = default; \
    __KERNVET_BOTH H2(const H &, const H &); \
    __KERNVET_BOTH H2(const H2##_raw &); \
    __KERNVET_BOTH operator H2##_raw() const; \
  }; \
  __KERNVET_HALF_OPERATORS(H) __KERNVET_HALF_OPERATORS(H2) \
  __KERNVET_HALF_MATH(H, h) __KERNVET_HALF_MATH(H2, h2) \
  __KERNVET_HALF_ARITHMETIC(H, ) __KERNVET_HALF_ARITHMETIC(H2, 2) \
  __KERNVET_HALF_TEST(H, H2, eq) __KERNVET_HALF_TEST(H, H2, ne) __KERNVET_HALF_TEST(H, H2, lt) \
  __KERNVET_HALF_TEST(H, H2, le) __KERNVET_HALF_TEST(H, H2, gt) __KERNVET_HALF_TEST(H, H2, ge) \
  __KERNVET_HALF_CONVERSION(name, H, int, int) __KERNVET_HALF_CONVERSION(name, H, uint, unsigned) \
  __KERNVET_HALF_CONVERSION(name, H, short, short) __KERNVET_HALF_CONVERSION(name, H, ll, long long) \
  __KERNVET_HALF_CONVERSION(name, H, ushort, unsigned short) \
  __KERNVET_HALF_ROUNDED(H, __float2##name, float) \
  __KERNVET_BOTH H __float2##name(float), __double2##name(double), __low2##name(H2), __high2##name(H2), \
    __short_as_##name(short), __ushort_as_##name(unsigned short); \
  __KERNVET_BOTH H2 make_##name##2(H, H), __halves2##name##2(H, H), __##name##2##name##2(H), \
    __float2##name##2_rn(float), __floats2##name##2_rn(float, float), __float22##name##2_rn(float2), \
    __low2##name##2(H2), __high2##name##2(H2), __lows2##name##2(H2, H2), __highs2##name##2(H2, H2), \
    __lowhigh2highlow(H2); \
  __KERNVET_BOTH float __##name##2float(H), __low2float(H2), __high2float(H2); \
  __KERNVET_BOTH float2 __##name##22float2(H2); \
  __KERNVET_BOTH short __##name##_as_short(H); \
  __KERNVET_BOTH unsigned short __##name##_as_ushort(H); \
  __KERNVET_BOTH bool __hisnan(H); \
  __KERNVET_BOTH int __hisinf(H);
