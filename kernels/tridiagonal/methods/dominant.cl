// Elimination without pivoting, for rows with |diagonal| >= |lower| + |upper|. Every coefficient
// that it makes is then at most 1 in size. See rows.cl for the interface.

// The diagonal, if the row is dominant and far from both underflow and overflow.
INLINE real checked_diagonal(Row row) {
  const real size = magnitude(row.diagonal);
  const real others = magnitude(row.lower) + magnitude(row.upper);
  const real in_range = size < splat(SAFE_RANGE) ? row.diagonal : splat(NAN);
  return larger(others, splat(1 / SAFE_RANGE)) <= size ? in_range : splat(NAN);
}

typedef struct {
  real diagonal, upper, size;
} Carry;

typedef struct {
  real next;
} Tail;

typedef struct {
  Tail tail;
  real inverse, multiplier;
} Step;

INLINE Carry first_carry(void) {
  const Carry carry = {splat(1), splat(0), splat(1)};
  return carry;
}

INLINE Step factor(Carry* carry, Row row, real least) {
  // Dividing first keeps the test of the pivot out of the chain from row to row.
  const real next = carry->upper / carry->diagonal;
  const real inverse = reciprocal(carry->diagonal, least * carry->size);
  const Step step = {{next}, inverse, row.lower * inverse};
  carry->diagonal = checked_diagonal(row) - row.lower * next;
  carry->upper = row.upper;
  carry->size = magnitude(row.diagonal);
  return step;
}

INLINE real forward(Step step, real* carried, real rhs) {
  const real own = *carried;
  *carried = rhs - step.multiplier * own;
  return own * step.inverse;
}

INLINE real backward(Tail tail, real rhs, real next, real second) {
  (void)second;
  return rhs - tail.next * next;
}

// An unknown is rhs - before * (the unknown before a run of rows) - after * (the one after it).
typedef struct {
  real rhs, before, after;
} Form;

typedef struct {
  Form first, last;
} Link;

// The last unknown of the left run and the first of the right one.
typedef struct {
  Form left, right;
} Cut;

typedef struct {
  real before, after;
} Ends;

// Here `after` multiplies the next row's unknown.
typedef struct {
  Form rows[CHUNK_ROWS];
} Chunk;

// An odd count of words spreads neighbours over all banks of a GPU's local memory.
typedef union {
  Link link;
  Cut cut;
  Ends ends;
  real words[7];
} Node;

INLINE Link idle_link(void) {
  const Link link = {{splat(0), splat(0), splat(0)}, {splat(0), splat(0), splat(0)}};
  return link;
}

INLINE Form with_after(Form form, Form after) {
  const Form result = {form.rhs - form.after * after.rhs, form.before - form.after * after.before,
                       -form.after * after.after};
  return result;
}

INLINE real evaluate(Form form, real before, real after) {
  return form.rhs - form.before * before - form.after * after;
}

INLINE Link condense(const Row* rows, Chunk* chunk, real least) {
  Form last = {splat(0), splat(-1), splat(0)};
  UNROLLED for (int k = 0; k < CHUNK_ROWS; ++k) {
    const Row row = rows[k];
    const real pivot = checked_diagonal(row) - row.lower * last.after;
    const real inverse = reciprocal(pivot, least * magnitude(row.diagonal));
    last.rhs = (row.rhs - row.lower * last.rhs) * inverse;
    last.before = -row.lower * last.before * inverse;
    last.after = row.upper * inverse;
    chunk->rows[k] = last;
  }
  Link link = {last, last};
  UNROLLED for (int k = CHUNK_ROWS - 2; k >= 0; --k) {
    link.first = with_after(chunk->rows[k], link.first);
  }
  return link;
}

INLINE void expand(const Chunk* chunk, Ends ends, real* x) {
  real next = ends.after;
  UNROLLED for (int k = CHUNK_ROWS - 1; k >= 0; --k) {
    x[k] = next = evaluate(chunk->rows[k], ends.before, next);
  }
}

INLINE Link join(Link left, Link right, Cut* cut, real least) {
  const Form near = right.first;
  const real from_before = -near.before * left.last.before;
  // Over very many barely dominant rows, rounding can undo the dominance. Coefficients then grow.
  const real bounded = (magnitude(from_before) + magnitude(near.after)) / 2;
  const real inverse = reciprocal(1 - near.before * left.last.after, larger(least, bounded));
  const Form first = {(near.rhs - near.before * left.last.rhs) * inverse, from_before * inverse,
                      near.after * inverse};
  const Form last = with_after(left.last, first);
  cut->left = last;
  cut->right = first;
  const Form far = right.last;
  const Link link = {with_after(left.first, first),
                     {far.rhs - far.before * last.rhs, -far.before * last.before,
                      far.after - far.before * last.after}};
  return link;
}

// Narrows `ends` to the left run, and returns those of the right one.
INLINE Ends split(Cut cut, Ends* ends) {
  const Ends right = {evaluate(cut.left, ends->before, ends->after), ends->after};
  ends->after = evaluate(cut.right, ends->before, ends->after);
  return right;
}

INLINE Ends close(Link link, real least) {
  (void)link;
  (void)least;
  const Ends ends = {splat(0), splat(0)};
  return ends;
}
