// Flags radio-frequency interference as AOFlagger 3.1 does: SumThreshold (Offringa et al. 2010), and
// then the scale-invariant rank operator (Offringa, van de Gronde and Roerdink 2012).
//
// Many images are interleaved, as a correlator's baselines are, so one item sweeps one line of WIDTH
// images and both directions read memory in order. A flagged sample is NaN, which saves a mask.
// A line has `length` samples, `step` vectors apart, and the lines are `pitch` vectors apart.

#define FLAG SPLAT(FLOAT_OF(0x7FC00000u))
#define ZERO SPLAT(0)
#define ONE SPLAT(1)
#define START (POSITION / lanes * pitch + POSITION % lanes)

// A sample is written only once it has left the window, so `to` may be `from`.
KERNEL sum_threshold(GLOBAL vreal* to, GLOBAL const vreal* from, u32 items, u32 lanes, u32 pitch,
                     u32 step, u32 length, u32 window, float threshold) {
  if (POSITION >= items) return;
  u32 head = START;
  u32 tail = head;
  vreal sum = ZERO;
  vreal count = ZERO;
  vreal to_flag = ZERO;
  for (u32 i = 0; i < length + window - 1; ++i, head += step) {
    if (i < length) {
      const vreal entering = from[head];
      sum += entering == entering ? entering : ZERO;
      count += entering == entering ? ONE : ZERO;
      if (i + 1 < window) continue;
      const vreal bound = count > ZERO ? SPLAT(threshold) * count : FLAG;
      to_flag = (sum < ZERO ? -sum : sum) > bound ? SPLAT(window) : to_flag;
    }
    const vreal leaving = from[tail];
    sum -= leaving == leaving ? leaving : ZERO;
    count -= leaving == leaving ? ONE : ZERO;
    to[tail] = to_flag > ZERO ? FLAG : leaving;
    to_flag -= ONE;
    tail += step;
  }
}

// Flagged samples weigh 1 and the others `clean`, a negative whole number. A sample is flagged if some
// interval around it weighs nothing or more.
KERNEL rank_operator(GLOBAL vreal* image, GLOBAL vreal* best_before, u32 items, u32 lanes, u32 pitch,
                     u32 step, u32 length, float clean) {
  if (POSITION >= items) return;
  u32 at = START;
  vreal best = ZERO;
  for (u32 i = 0; i < length; ++i, at += step) {
    const vreal sample = image[at];
    best_before[at] = best;
    best += sample == sample ? SPLAT(clean) : ONE;
    best = best > ZERO ? best : ZERO;
  }
  best = ZERO;
  for (u32 i = 0; i < length; ++i) {
    at -= step;
    const vreal sample = image[at];
    best += sample == sample ? SPLAT(clean) : ONE;
    image[at] = best_before[at] + best >= ZERO ? FLAG : sample;
    best = best > ZERO ? best : ZERO;
  }
}
