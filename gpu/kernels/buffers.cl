// Filling and checking whole buffers. In a check, a group of ITEMS items takes SPAN words.

// As a float, a double, a half or a bfloat16, this is NaN.
#define POISON 0x7FFF7FFFu

KERNEL poison(GLOBAL u32* words, u32 count) {
  if (POSITION < count) words[POSITION] = POISON;
}

KERNEL fill_seeded(GLOBAL float* values, u32 count, u32 seed) {
  if (POSITION < count) values[POSITION] = seeded_float(seed, POSITION);
}

// Counts the values that are not seeded_float(seed) + factor x seeded_float(seed + 1).
KERNEL check_seeded(GLOBAL const float* values, u32 seed, float factor, u32 count, GLOBAL u32* tally,
                    u32 slot) {
  const u32 first = GROUP(0) * SPAN;
  u32 wrong = 0;
  for (u32 at = first + ITEM(0); at < min(first + SPAN, count); at += ITEMS)
    wrong += values[at] != seeded_float(seed, at) + factor * seeded_float(seed + 1, at);
  add_to_tally(tally, slot, wrong, SPAN, count);
}

#define VECTORS (SPAN / ITEMS / 4)

// Counts the words that differ, and poisons them all. A burn's tensor cores wait for this, so it must
// run at the memory's full speed: an item starts all its loads before it needs the first.
KERNEL check_and_poison(GLOBAL u32* words, GLOBAL const u32* right, u32 count, GLOBAL u32* tally,
                        u32 slot) {
  const u32 first = GROUP(0) * SPAN;
  u32 wrong = 0;
  if (count - first >= SPAN) {
    GLOBAL uint4* own = (GLOBAL uint4*)(words + first) + ITEM(0);
    GLOBAL const uint4* own_right = (GLOBAL const uint4*)(right + first) + ITEM(0);
    uint4 found[VECTORS];
    uint4 wanted[VECTORS];
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
      found[i] = own[i * ITEMS];
      wanted[i] = own_right[i * ITEMS];
    }
    const uint4 poisoned = {POISON, POISON, POISON, POISON};
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
      wrong += (found[i].x != wanted[i].x) + (found[i].y != wanted[i].y) +
               (found[i].z != wanted[i].z) + (found[i].w != wanted[i].w);
      own[i * ITEMS] = poisoned;
    }
  } else {
    for (u32 at = first + ITEM(0); at < count; at += ITEMS) {
      wrong += words[at] != right[at];
      words[at] = POISON;
    }
  }
  add_to_tally(tally, slot, wrong, SPAN, count);
}
