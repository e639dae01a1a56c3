// C = A B, for square matrices stored by rows.
//
// A group of ACROSS x DOWN items makes one tile of C, taking DEPTH columns of A at a time through
// local memory. Each item keeps ROWS x VECTORS vectors in registers.

#define TILE_ROWS (DOWN * ROWS)
#define TILE_VECTORS (ACROSS * VECTORS)
#define TILE_COLUMNS (TILE_VECTORS * WIDTH)
#define ITEMS (ACROSS * DOWN)

typedef union {
  vreal all;
  real lane[WIDTH];
} Lanes;

// The vector at [row][column], with zeros beyond the matrix.
FUNCTION vreal load(GLOBAL const real* matrix, u32 n, u32 row, u32 column) {
  if (n % WIDTH == 0 && row < n && column < n) return *(GLOBAL const vreal*)(matrix + row * n + column);
  Lanes edge;
  for (u32 i = 0; i < WIDTH; ++i)
    edge.lane[i] = row < n && column + i < n ? matrix[row * n + column + i] : 0;
  return edge.all;
}

KERNEL gemm(GLOBAL real* c, GLOBAL const real* a, GLOBAL const real* b, u32 n) {
  LOCAL vreal a_tile[TILE_ROWS * DEPTH / WIDTH];
  LOCAL vreal b_tile[DEPTH * TILE_VECTORS];
  const u32 top = GROUP(1) * TILE_ROWS;
  const u32 left = GROUP(0) * TILE_COLUMNS;
  const u32 item = ITEM(1) * ACROSS + ITEM(0);
  vreal sums[ROWS * VECTORS];
#pragma unroll
  for (int i = 0; i < ROWS * VECTORS; ++i) sums[i] = SPLAT(0);

  for (u32 first = 0; first < n; first += DEPTH) {
    for (u32 i = item; i < TILE_ROWS * DEPTH / WIDTH; i += ITEMS)
      a_tile[i] = load(a, n, top + i / (DEPTH / WIDTH), first + i % (DEPTH / WIDTH) * WIDTH);
    for (u32 i = item; i < DEPTH * TILE_VECTORS; i += ITEMS)
      b_tile[i] = load(b, n, first + i / TILE_VECTORS, left + i % TILE_VECTORS * WIDTH);
    BARRIER();
    // Left as a loop, PoCL would run it an item at a time for each k, and spill the sums.
#pragma unroll
    for (u32 k = 0; k < DEPTH; ++k) {
#pragma unroll
      for (int row = 0; row < ROWS; ++row) {
        const vreal factor = SPLAT(((LOCAL_POINTER real*)a_tile)[(row * DOWN + ITEM(1)) * DEPTH + k]);
#pragma unroll
        for (int v = 0; v < VECTORS; ++v) {
          sums[row * VECTORS + v] =
              FMA(factor, b_tile[k * TILE_VECTORS + v * ACROSS + ITEM(0)], sums[row * VECTORS + v]);
        }
      }
    }
    BARRIER();  // No item may refill the tiles while another reads them.
  }

#pragma unroll
  for (int i = 0; i < ROWS * VECTORS; ++i) {
    const u32 row = top + i / VECTORS * DOWN + ITEM(1);
    const u32 column = left + (i % VECTORS * ACROSS + ITEM(0)) * WIDTH;
    Lanes result;
    result.all = sums[i];
    for (u32 lane = 0; lane < WIDTH; ++lane) {
      if (row < n && column + lane < n) c[row * n + column + lane] = result.lane[lane];
    }
  }
}
