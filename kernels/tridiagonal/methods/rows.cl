// What the two methods of elimination share. This folder is compiled both as OpenCL C and as C++,
// where a `real` may be a SIMD vector of `scalar`s: so it selects, and never branches on a value.
//
// Each method offers the same two things under the same names.
//
// A sweep down a whole system. From `first_carry`, `factor` takes in one row after another and
// then an `idle_row`. Each returns the `Step` of the unknown before that row, which `forward`
// applies to a right-hand side. `backward` then gives the unknowns, last first.
//
// A partitioned solve. `condense` eliminates the inside of a `Chunk` of rows and leaves a `Link`:
// two equations among the unknowns at the chunk's ends. `join` makes one link of two neighbours,
// and a `Cut` that recalls the unknowns between them. When one link is left, `close` solves it for
// its `Ends`, `split` hands ends down through the cuts, and `expand` finishes each chunk.
//
// There are no flags. Values that a method can't answer for put a NaN into the result.

typedef struct {
  real lower, diagonal, upper, rhs;
} Row;

// Pads a system: x = 0, whatever its neighbours are.
INLINE Row idle_row(void) {
  const Row row = {splat(0), splat(1), splat(0), splat(0)};
  return row;
}

INLINE real reciprocal(real pivot, real least) {
  return magnitude(pivot) > least ? 1 / pivot : splat(NAN);
}

// Rounding errors add up along the rows that a pivot sums up.
INLINE real least_pivot(scalar tolerance, scalar rows) {
  const scalar most = 0x1p-10f;
  return splat(tolerance * rows < most ? tolerance * rows : most);
}
