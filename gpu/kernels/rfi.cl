// Flags radio-frequency interference as AOFlagger 3.1 does: SumThreshold (Offringa et al. 2010), and
// then the scale-invariant rank operator (Offringa, van de Gronde and Roerdink 2012).
//
// Many images are interleaved, as a correlator's baselines are, so one item sweeps one line of WIDTH
// images and both directions read memory in order. A flagged sample is NaN, which saves a mask.
// A line has `length` samples, `step` vectors apart, and the lines are `pitch` vectors apart.
//
// Each step of a sweep needs the one before, and a load takes far longer than a step. So an item loads
// for AHEAD steps at once, and only then takes them. A compiler cannot do that itself, since a store
// might change what is loaded next.

#define FLAG SPLAT(FLOAT_OF(0x7FC00000u))
#define ZERO SPLAT(0)
#define ONE SPLAT(1)
#define START (POSITION / lanes * pitch + POSITION % lanes)
// Whether a sample must be written back. For a CPU's vectors, deciding costs more than the store.
#if WIDTH == 1
#define MAY_CHANGE(is_flagged) (is_flagged)
#else
#define MAY_CHANGE(is_flagged) true
#endif

typedef struct {
  GLOBAL vreal* to;
  GLOBAL const vreal* from;
  u32 step;
  u32 head;  // The next sample to enter.
  u32 tail;  // The next to leave.
  float size;
  float threshold;
  vreal sum;
  vreal count;    // Of the samples in it that are not flagged.
  vreal to_flag;  // How many more are flagged as they leave.
} Window;

// Up to AHEAD steps. A sample is written only as it leaves the window, so `to` may be `from`, and
// then only new flags need writing.
FUNCTION void slide(Window* window, u32 steps, bool enters, bool leaves) {
  vreal entering[AHEAD];
  vreal leaving[AHEAD];
#pragma unroll
  for (u32 i = 0; i < AHEAD; ++i) {
    entering[i] = enters && i < steps ? window->from[window->head + i * window->step] : ZERO;
    leaving[i] = leaves && i < steps ? window->from[window->tail + i * window->step] : ZERO;
  }
#pragma unroll
  for (u32 i = 0; i < AHEAD; ++i) {
    if (enters && i < steps) {
      window->sum += entering[i] == entering[i] ? entering[i] : ZERO;
      window->count += entering[i] == entering[i] ? ONE : ZERO;
    }
    if (enters && leaves && i < steps) {
      const vreal bound = window->count > ZERO ? SPLAT(window->threshold) * window->count : FLAG;
      window->to_flag = fabs(window->sum) > bound ? SPLAT(window->size) : window->to_flag;
    }
    if (leaves && i < steps) {
      window->sum -= leaving[i] == leaving[i] ? leaving[i] : ZERO;
      window->count -= leaving[i] == leaving[i] ? ONE : ZERO;
      if (window->to != window->from || MAY_CHANGE(window->to_flag > ZERO))
        window->to[window->tail + i * window->step] = window->to_flag > ZERO ? FLAG : leaving[i];
      window->to_flag -= ONE;
    }
  }
  if (enters) window->head += steps * window->step;
  if (leaves) window->tail += steps * window->step;
}

FUNCTION void sweep(Window* window, u32 steps, bool enters, bool leaves) {
#pragma unroll 1
  for (; steps >= AHEAD; steps -= AHEAD) slide(window, AHEAD, enters, leaves);
  slide(window, steps, enters, leaves);
}

// `size` is at most `length`.
KERNEL sum_threshold(GLOBAL vreal* to, GLOBAL const vreal* from, u32 items, u32 lanes, u32 pitch,
                     u32 step, u32 length, u32 size, float threshold) {
  if (POSITION >= items) return;
  Window window = {to, from, step, START, START, (float)size, threshold, ZERO, ZERO, ZERO};
  sweep(&window, size - 1, true, false);
  sweep(&window, length - size + 1, true, true);
  sweep(&window, size - 1, false, true);
}

// Flagged samples weigh 1 and the others `clean`, a negative whole number. A sample is flagged if some
// interval around it weighs nothing or more.
KERNEL rank_operator(GLOBAL vreal* image, GLOBAL vreal* best_before, u32 items, u32 lanes, u32 pitch,
                     u32 step, u32 length, float clean) {
  if (POSITION >= items) return;
  const u32 start = START;
  vreal samples[AHEAD];
  vreal best = ZERO;
#pragma unroll 1
  for (u32 done = 0; done < length; done += AHEAD) {
    const u32 at = start + done * step;
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) samples[i] = i < length - done ? image[at + i * step] : ZERO;
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) {
      if (i < length - done) best_before[at + i * step] = best;
      best += samples[i] == samples[i] ? SPLAT(clean) : ONE;
      best = best > ZERO ? best : ZERO;
    }
  }
  vreal before[AHEAD];
  best = ZERO;
#pragma unroll 1
  for (u32 done = 0; done < length; done += AHEAD) {
    const u32 at = start + (length - 1 - done) * step;
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) {
      samples[i] = i < length - done ? image[at - i * step] : ZERO;
      before[i] = i < length - done ? best_before[at - i * step] : ZERO;
    }
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) {
      best += samples[i] == samples[i] ? SPLAT(clean) : ONE;
      if (i < length - done && MAY_CHANGE(before[i] + best >= ZERO))
        image[at - i * step] = before[i] + best >= ZERO ? FLAG : samples[i];
      best = best > ZERO ? best : ZERO;
    }
  }
}
