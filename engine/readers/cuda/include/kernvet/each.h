// __KERNVET_EACH(f, a, b, ...) is f(a) f(b) ..., for up to 64 names.
#pragma once

#define __KERNVET_EACH(f, ...) __KERNVET_SCAN64(__KERNVET_STEP(f, __VA_ARGS__))
#define __KERNVET_STEP(f, name, ...) f(name) __VA_OPT__(__KERNVET_LATER __KERNVET_NOW(f, __VA_ARGS__))
#define __KERNVET_LATER() __KERNVET_STEP
#define __KERNVET_NOW ()
#define __KERNVET_SCAN64(...) __KERNVET_SCAN16(__KERNVET_SCAN16(__KERNVET_SCAN16(__KERNVET_SCAN16(__VA_ARGS__))))
#define __KERNVET_SCAN16(...) __KERNVET_SCAN4(__KERNVET_SCAN4(__KERNVET_SCAN4(__KERNVET_SCAN4(__VA_ARGS__))))
#define __KERNVET_SCAN4(...) __KERNVET_SCAN(__KERNVET_SCAN(__KERNVET_SCAN(__VA_ARGS__)))
#define __KERNVET_SCAN(...) __VA_ARGS__

#define __KERNVET_BOTH __host__ __device__
