// cuRAND's device API. The states are opaque, but have their true sizes.
#pragma once

#define __KERNVET_STATE(name, Word, count) typedef struct name { Word __words[count]; } name##_t;
__KERNVET_STATE(curandStateXORWOW, long long, 6)
__KERNVET_STATE(curandStateMRG32k3a, long long, 6)
__KERNVET_STATE(curandStatePhilox4_32_10, uint4, 4)
__KERNVET_STATE(curandStateSobol32, unsigned, 35)
__KERNVET_STATE(curandStateSobol64, long long, 67)
typedef curandStateXORWOW curandState, curandState_t;
typedef struct curandGenerator_st *curandGenerator_t;
enum curandStatus_t { CURAND_STATUS_SUCCESS };
typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

template <class... A> __device__ void curand_init(A...);
template <class State> __device__ void skipahead(unsigned long long, State *);
#define __KERNVET_DRAW(R, name) template <class State, class... A> __device__ R name(State *, A...);
__KERNVET_DRAW(unsigned, curand) __KERNVET_DRAW(uint4, curand4) __KERNVET_DRAW(unsigned, curand_poisson)
#define __KERNVET_DISTRIBUTION(name) __KERNVET_DRAW(float, name) __KERNVET_DRAW(float2, name##2) \
  __KERNVET_DRAW(float4, name##4) __KERNVET_DRAW(double, name##_double) __KERNVET_DRAW(double2, name##2_double)
__KERNVET_EACH(__KERNVET_DISTRIBUTION, curand_uniform, curand_normal, curand_log_normal)
