#pragma once
#include "kernvet/halves.h"

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
__KERNVET_HALVES(half, __half, __half2)
typedef __half half;
typedef __half2 half2;
