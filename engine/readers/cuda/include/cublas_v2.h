// The types that programs keep beside their streams. A struct with a member of an unknown type is
// invalid, and clang would drop each launch that uses the struct.
#pragma once
#include <cuda_bf16.h>
#include <cuComplex.h>

typedef struct cublasContext *cublasHandle_t;
typedef struct cublasLtContext *cublasLtHandle_t;
enum cublasStatus_t { CUBLAS_STATUS_SUCCESS };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasComputeType_t { CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
cublasStatus_t cublasCreate(...), cublasDestroy(...), cublasSetStream(...), cublasSetMathMode(...);
// A template that calls an undeclared function is not instantiated, and would lose its launches.
#define __KERNVET_PRODUCTS(name, end) \
  cublasStatus_t cublas##name##end(...), cublas##name##Batched##end(...), cublas##name##StridedBatched##end(...);
__KERNVET_PRODUCTS(Gemm, Ex) __KERNVET_PRODUCTS(Hgemm, ) __KERNVET_PRODUCTS(Sgemm, ) __KERNVET_PRODUCTS(Dgemm, )
const char *cublasGetStatusString(...);

#ifdef __KERNVET_TOOLKIT__
#include <library_types.h>
#else
typedef enum cudaDataType_t { CUDA_R_32F, CUDA_R_64F, CUDA_R_16F, CUDA_R_16BF } cudaDataType;
#endif
