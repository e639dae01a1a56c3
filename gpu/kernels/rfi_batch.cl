// Makes and checks a batch of `images` interleaved images, which repeat `kinds` interleaved patterns.

KERNEL repeat_patterns(GLOBAL float* batch, GLOBAL const float* patterns, u32 images, u32 kinds,
                       u32 count) {
  if (POSITION < count)
    batch[POSITION] = patterns[POSITION / images * kinds + POSITION % images % kinds];
}

// Copies out the first image of each kind, and counts where the others are flagged differently.
KERNEL check_like_images(GLOBAL const float* batch, GLOBAL float* firsts, u32 images, u32 kinds,
                         u32 count, GLOBAL u32* tally, u32 slot) {
  const u32 first = GROUP(0) * SPAN;
  u32 wrong = 0;
  for (u32 at = first + ITEM(0); at < min(first + SPAN, count); at += ITEMS) {
    const u32 image = at % images;
    const float own = batch[at];
    const float like = batch[at - image + image % kinds];
    wrong += (own == own) != (like == like);
    if (image < kinds) firsts[at / images * kinds + image] = own;
  }
  add_to_tally(tally, slot, wrong, SPAN, count);
}
