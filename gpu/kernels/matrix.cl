// Makes and reads matrices in one number format, using no vendor's header. STORED is its C type. A
// small float also has MANTISSA bits and a BIAS.

#if defined(MANTISSA)

FUNCTION float two_to(int power) {
  return FLOAT_OF((u32)(power + 127) << 23);
}

FUNCTION STORED make(u32 seed, u32 index) {
  const float value = seeded_float(seed, index);
  // No seeded value is under 2^-31, and under the least exponent come the subnormals.
  const int exponent = max((int)(BITS_OF(value) >> 23 & 255) - 127, max(1 - BIAS, -64));
  const u32 size = ((u32)(exponent + BIAS - 1) << MANTISSA) +
                   (u32)rint(fabs(value) * two_to(MANTISSA - exponent));
  return (STORED)(value == 0 ? 0 : size | BITS_OF(value) >> 31 << (8 * sizeof(STORED) - 1));
}

FUNCTION real value_of(STORED bits) {
  const u32 sign = 1u << (8 * sizeof(STORED) - 1);
  const int exponent = (int)((bits & (sign - 1)) >> MANTISSA);
  const u32 fraction = bits & ((1u << MANTISSA) - 1);
  if (exponent == 2 * BIAS + 1) return FLOAT_OF(0x7FC00000u);
  const float size = (float)(exponent > 0 ? fraction + (1u << MANTISSA) : fraction) *
                     two_to(-MANTISSA) * two_to(max(exponent, 1) - BIAS);
  return (bits & sign) != 0 ? -size : size;
}

#else

FUNCTION STORED make(u32 seed, u32 index) {
#if defined(IS_INTEGER)
  return (STORED)rint(seeded_float(seed, index) * 127);
#elif defined(IS_DOUBLE)
  return (double)seeded_bits(seed, index) / 9223372036854775808.0;
#else
  return seeded_float(seed, index);
#endif
}

FUNCTION real value_of(STORED stored) {
  return (real)stored;
}

#endif

KERNEL fill_matrix(GLOBAL STORED* matrix, u32 count, u32 seed) {
  if (POSITION < count) matrix[POSITION] = make(seed, POSITION);
}

// y = M x, where M[i][k] is at i * down + k * across.
KERNEL times_vector(GLOBAL real* y, GLOBAL const STORED* matrix, GLOBAL const real* x, u32 n,
                    u32 down, u32 across) {
  if (POSITION >= n) return;
  real sum = 0;
  for (u32 k = 0; k < n; ++k) sum += value_of(matrix[POSITION * down + k * across]) * x[k];
  y[POSITION] = sum;
}
