// Texture references. CUDA 12 has dropped them, but older programs have them.
#pragma once

#if !defined(__KERNVET_TOOLKIT__) || CUDA_VERSION >= 12000
template <class T, int Mode> struct __texel_of { typedef T type; };
template <class T> struct __texel_of<T, 1> { typedef float type; };
template <> struct __texel_of<uchar4, 1> { typedef float4 type; };
template <class T, int Dimensions = 1, int Mode = 0>
struct __attribute__((device_builtin_texture_type)) texture {
  int normalized, filterMode, addressMode[3];
};

#define __KERNVET_FETCH_BY_REFERENCE(name) template <class T, int Dimensions, int Mode, class... A> \
  __device__ typename __texel_of<T, Mode>::type name(texture<T, Dimensions, Mode>, A...);
__KERNVET_EACH(__KERNVET_FETCH_BY_REFERENCE, tex1Dfetch, tex1D, tex2D, tex3D, tex1DLayered,
  tex2DLayered, texCubemap)
#endif
