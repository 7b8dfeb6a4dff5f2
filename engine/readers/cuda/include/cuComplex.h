#pragma once

#define __KERNVET_COMPLEX(C, T, f) typedef T##2 C; \
  __KERNVET_BOTH C make_##C(T, T), cuConj##f(C), cuCadd##f(C, C), cuCsub##f(C, C), cuCmul##f(C, C), \
    cuCdiv##f(C, C), cuCfma##f(C, C, C); \
  __KERNVET_BOTH T cuCreal##f(C), cuCimag##f(C), cuCabs##f(C);
__KERNVET_COMPLEX(cuFloatComplex, float, f)
__KERNVET_COMPLEX(cuDoubleComplex, double, )
typedef cuFloatComplex cuComplex;
__KERNVET_BOTH cuComplex make_cuComplex(float, float);
