// STREAM's copy and triad. An item takes RUN vectors, STEP apart: neighbouring items take
// neighbouring vectors on a GPU, and one item streams through its own on a CPU.

#if defined(STREAMS_PAST_CACHE) && defined(__clang__)
// An ordinary store on a CPU first reads the line that it will replace.
#define STORE(place, value) __builtin_nontemporal_store(value, &(place))
#else
#define STORE(place, value) place = (value)
#endif

#define FIRST (POSITION / STEP * (STEP * RUN) + POSITION % STEP)

KERNEL copy(GLOBAL vreal* to, GLOBAL const vreal* from, u32 count) {
  for (u32 i = 0, at = FIRST; i < RUN && at < count; ++i, at += STEP) STORE(to[at], from[at]);
}

KERNEL triad(GLOBAL vreal* a, GLOBAL const vreal* b, GLOBAL const vreal* c, float factor,
             u32 count) {
  for (u32 i = 0, at = FIRST; i < RUN && at < count; ++i, at += STEP)
    STORE(a[at], FMA(SPLAT(factor), c[at], b[at]));
}
