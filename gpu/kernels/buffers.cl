// Filling and checking whole buffers.

// As a float, a double, a half or a bfloat16, this is NaN.
#define POISON 0x7FFF7FFFu

KERNEL poison(GLOBAL u32* words, u32 count) {
  if (POSITION < count) words[POSITION] = POISON;
}

KERNEL fill_seeded(GLOBAL float* values, u32 count, u32 seed) {
  if (POSITION < count) values[POSITION] = seeded_float(seed, POSITION);
}

// Adds the words that differ to tally[0], and those that it saw to tally[1], which shows that it ran.
// An item takes `run` words, `step` apart.
KERNEL check_and_poison(GLOBAL u32* words, GLOBAL const u32* right, GLOBAL u32* tally, u32 count,
                        u32 run, u32 step) {
  u32 wrong = 0;
  u32 seen = 0;
  u32 at = POSITION / step * step * run + POSITION % step;
  for (; seen < run && at < count; ++seen, at += step) {
    wrong += words[at] != right[at] ? 1 : 0;
    words[at] = POISON;
  }
  if (wrong > 0) ATOMIC_ADD(tally, wrong);
  if (seen > 0) ATOMIC_ADD(tally + 1, seen);
}
