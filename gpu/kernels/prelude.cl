// Lets one text be both OpenCL C 1.2 and CUDA. REAL is float or double, and a vreal is WIDTH of them.
// Every argument of a kernel is a pointer or a 32-bit number.

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)

#if defined(__CUDACC__) || defined(__CUDACC_RTC__)

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_POINTER
#define BARRIER() __syncthreads()
#define ITEM(d) ((d) == 0 ? threadIdx.x : threadIdx.y)
#define GROUP(d) ((d) == 0 ? blockIdx.x : blockIdx.y)
#define POSITION (blockIdx.x * blockDim.x + threadIdx.x)
#define ATOMIC_ADD(place, amount) atomicAdd(place, amount)
#define FLOAT_OF(bits) __uint_as_float(bits)
#define BITS_OF(value) __float_as_uint(value)
typedef unsigned long long u64;
typedef long long i64;
typedef REAL real;

#if WIDTH == 1
typedef real vreal;
#define SPLAT(x) ((real)(x))
#define FMA(a, b, c) fma(a, b, c)
#else
struct __align__(16) vreal {
  real lane[WIDTH];
};
FUNCTION vreal SPLAT(real x) {
  vreal all;
  for (int i = 0; i < WIDTH; ++i) all.lane[i] = x;
  return all;
}
FUNCTION vreal FMA(vreal a, vreal b, vreal c) {
  for (int i = 0; i < WIDTH; ++i) c.lane[i] = fma(a.lane[i], b.lane[i], c.lane[i]);
  return c;
}
#endif

#else

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define KERNEL __kernel void
#define FUNCTION static
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_POINTER __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM(d) ((u32)get_local_id(d))
#define GROUP(d) ((u32)get_group_id(d))
#define POSITION ((u32)get_global_id(0))
#define ATOMIC_ADD(place, amount) atomic_add(place, amount)
#define FLOAT_OF(bits) as_float(bits)
#define BITS_OF(value) as_uint(value)
typedef ulong u64;
typedef long i64;
typedef REAL real;

#if WIDTH == 1
typedef real vreal;
#else
typedef JOIN(REAL, WIDTH) vreal;
#endif
#define SPLAT(x) ((vreal)((real)(x)))
#define FMA(a, b, c) fma(a, b, c)

#endif

typedef unsigned int u32;

// Ends a check, whose groups each take `span` of `count` values. See benchmarks/tally.hpp. One item
// counts for its group, because additions to one address take their turns.
FUNCTION void add_to_tally(GLOBAL u32* tally, u32 slot, u32 wrong, u32 span, u32 count) {
  if (wrong > 0) ATOMIC_ADD(tally + 2 * slot, wrong);
  if (ITEM(0) == 0) ATOMIC_ADD(tally + 2 * slot + 1, min(span, count - GROUP(0) * span));
}

// Steele, Lea and Flood's SplitMix64, which benchmarks/seeded.hpp repeats on the host.
FUNCTION i64 seeded_bits(u32 seed, u32 index) {
  u64 z = (((u64)seed << 32) + index + 1) * 0x9e3779b97f4a7c15UL;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9UL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebUL;
  return (i64)(z ^ (z >> 31));
}

// From -1 to 1, with every bit of the mantissa in use.
FUNCTION float seeded_float(u32 seed, u32 index) {
  return (float)(int)(seeded_bits(seed, index) >> 32) * 4.656612873077392578125e-10f;
}
