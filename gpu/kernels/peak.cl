// CHAINS independent chains of fused multiply-adds, enough to hide the unit's latency. `inputs` has the
// factor, the term, and then KINDS sets of starting values.

#define UNROLLED 16

KERNEL peak(GLOBAL vreal* results, GLOBAL const vreal* inputs, u32 count, u32 rounds) {
  if (POSITION >= count) return;
  const vreal factor = inputs[0];
  const vreal term = inputs[1];
  vreal x[CHAINS];
#pragma unroll
  for (int chain = 0; chain < CHAINS; ++chain) x[chain] = inputs[2 + POSITION % KINDS * CHAINS + chain];
  for (u32 round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < UNROLLED; ++i) {
#pragma unroll
      for (int chain = 0; chain < CHAINS; ++chain) x[chain] = FMA(x[chain], factor, term);
    }
  }
#pragma unroll
  for (int chain = 0; chain < CHAINS; ++chain) results[chain * count + POSITION] = x[chain];
}
