// Elimination with scaled partial pivoting. See rows.cl for the interface.
//
// The partitioned form never inverts a block, which may be singular where the matrix is not. It
// eliminates only unknowns whose equations are all at hand, and picks each pivot from all of them.
// So it is partial pivoting on the whole matrix, with the columns in nested-dissection order.

// The power of two that brings a row's largest entry to between 1 and 2.
INLINE real scale_of(Row row) {
  return inverse_power_of_two(
      larger(larger(magnitude(row.lower), magnitude(row.upper)), magnitude(row.diagonal)));
}

typedef struct {
  real diagonal, upper;
} Carry;

typedef struct {
  real pivot, next, second;
} Tail;

typedef struct {
  Tail tail;
  real multiplier;
  real scale;  // Of the new row; negated if that row became the pivot's.
} Step;

INLINE Carry first_carry(void) {
  const Carry carry = {splat(1), splat(0)};
  return carry;
}

INLINE Step factor(Carry* carry, Row row, real least) {
  const real scale = scale_of(row);
  const real lower = row.lower * scale, diagonal = row.diagonal * scale, upper = row.upper * scale;
  const condition swaps = magnitude(lower) > magnitude(carry->diagonal);
  const real pivot = swaps ? lower : carry->diagonal;
  const real next = swaps ? diagonal : carry->upper;
  const real multiplier = (swaps ? carry->diagonal : lower) / pivot;
  const Tail tail = {magnitude(pivot) > least ? pivot : splat(NAN), next, swaps ? upper : splat(0)};
  const Step step = {tail, multiplier, swaps ? -scale : scale};
  carry->diagonal = (swaps ? carry->upper : diagonal) - multiplier * next;
  carry->upper = swaps ? -multiplier * upper : upper;
  return step;
}

INLINE real forward(Step step, real* carried, real rhs) {
  const condition swaps = step.scale < splat(0);
  const real scaled = rhs * magnitude(step.scale);
  const real own = swaps ? scaled : *carried;
  *carried = (swaps ? *carried : scaled) - step.multiplier * own;
  return own;
}

// A row that loses every contest sums up the residuals of all the winners. Where coefficients
// repeat, rounded reciprocals would all err the same way, so this divides.
INLINE real backward(Tail tail, real rhs, real next, real second) {
  return (rhs - tail.second * second - tail.next * next) / tail.pivot;
}

// The unknowns on both sides of each end of a run of rows.
typedef struct {
  real before, first, last, after;
} Ends;

typedef struct {
  Ends times;
  real rhs;
} Relation;

typedef struct {
  Relation one, other;
} Link;

// Gives the first unknown of the right run, and with it the last of the left one.
typedef struct {
  Relation left, right;
  real left_times_right;
} Cut;

// The pivot rows of all but the first and last unknowns. Here `last` and `after` multiply the next
// two rows' unknowns.
typedef struct {
  Relation rows[CHUNK_ROWS - 2];
} Chunk;

// Its odd count of words spreads neighbours over all banks of a GPU's local memory.
typedef union {
  Link link;
  Cut cut;
  Ends ends;
} Node;

// A relation with two more terms: for the unknown being eliminated, and for the one after that.
typedef struct {
  real now, soon;
  Relation rest;
} Equation;

INLINE Link idle_link(void) {
  const real zero = splat(0), one = splat(1);
  const Link link = {{{zero, one, zero, zero}, zero}, {{zero, zero, one, zero}, zero}};
  return link;
}

INLINE void exchange_if(condition swaps, real* one, real* other) {
  const real was = *one;
  *one = swaps ? *other : was;
  *other = swaps ? was : *other;
}

// Leaves the better pivot in `pivot`.
INLINE void contest(Equation* pivot, Equation* rival) {
  const condition swaps = magnitude(rival->now) > magnitude(pivot->now);
  exchange_if(swaps, &pivot->now, &rival->now);
  exchange_if(swaps, &pivot->soon, &rival->soon);
  exchange_if(swaps, &pivot->rest.times.before, &rival->rest.times.before);
  exchange_if(swaps, &pivot->rest.times.first, &rival->rest.times.first);
  exchange_if(swaps, &pivot->rest.times.last, &rival->rest.times.last);
  exchange_if(swaps, &pivot->rest.times.after, &rival->rest.times.after);
  exchange_if(swaps, &pivot->rest.rhs, &rival->rest.rhs);
}

INLINE Equation normalized(Equation pivot, real least) {
  const real by = reciprocal(pivot.now, least);
  const Ends times = pivot.rest.times;
  const Equation result = {
      splat(1),
      pivot.soon * by,
      {{times.before * by, times.first * by, times.last * by, times.after * by},
       pivot.rest.rhs * by}};
  return result;
}

// Takes a normalized pivot's unknown out of `from`, whose next unknown moves up.
INLINE Equation eliminated(Equation from, Equation pivot) {
  const real by = from.now;
  const Ends own = from.rest.times, times = pivot.rest.times;
  const Equation result = {from.soon - by * pivot.soon,
                           splat(0),
                           {{own.before - by * times.before, own.first - by * times.first,
                             own.last - by * times.last, own.after - by * times.after},
                            from.rest.rhs - by * pivot.rest.rhs}};
  return result;
}

// The same equation, with its `last` unknown about to be eliminated and `after` as its last.
INLINE Equation advanced(Relation relation) {
  const Ends times = relation.times;
  const Equation result = {
      times.last, splat(0), {{times.before, times.first, times.after, splat(0)}, relation.rhs}};
  return result;
}

INLINE real evaluate(Relation pivot, Ends x) {
  return pivot.rhs - pivot.times.before * x.before - pivot.times.first * x.first -
         pivot.times.after * x.after - pivot.times.last * x.last;
}

INLINE Row scaled(Row row) {
  const real by = scale_of(row);
  const Row result = {row.lower * by, row.diagonal * by, row.upper * by, row.rhs * by};
  return result;
}

INLINE Link condense(const Row* rows, Chunk* chunk, real least) {
  const real zero = splat(0);
  const Row top = scaled(rows[0]), second = scaled(rows[1]);
  Link link = {{{top.lower, top.diagonal, top.upper, zero}, top.rhs},
               {{zero, second.lower, second.diagonal, second.upper}, second.rhs}};
  UNROLLED for (int k = 2; k < CHUNK_ROWS; ++k) {
    const Row row = scaled(rows[k]);
    Equation pivot = advanced(link.one), one = advanced(link.other);
    Equation other = {row.lower, zero, {{zero, zero, row.diagonal, row.upper}, row.rhs}};
    contest(&pivot, &one);
    contest(&pivot, &other);
    pivot = normalized(pivot, least);
    chunk->rows[k - 2] = pivot.rest;
    link.one = eliminated(one, pivot).rest;
    link.other = eliminated(other, pivot).rest;
  }
  return link;
}

INLINE void expand(const Chunk* chunk, Ends ends, real* x) {
  x[0] = ends.first;
  x[CHUNK_ROWS - 1] = ends.last;
  UNROLLED for (int k = CHUNK_ROWS - 2; k > 0; --k) {
    x[k] = evaluate(chunk->rows[k - 1], ends);
    ends.after = ends.last;
    ends.last = x[k];
  }
}

INLINE Equation left_of_cut(Relation relation) {
  const Ends times = relation.times;
  const Equation result = {
      times.last, times.after, {{times.before, times.first, splat(0), splat(0)}, relation.rhs}};
  return result;
}

INLINE Equation right_of_cut(Relation relation) {
  const Ends times = relation.times;
  const Equation result = {
      times.before, times.first, {{splat(0), splat(0), times.last, times.after}, relation.rhs}};
  return result;
}

INLINE Link join(Link left, Link right, Cut* cut, real least) {
  Equation pivot = left_of_cut(left.one), next = left_of_cut(left.other);
  Equation one = right_of_cut(right.one), other = right_of_cut(right.other);
  contest(&pivot, &next);
  contest(&one, &other);
  contest(&pivot, &one);
  pivot = normalized(pivot, least);
  next = eliminated(next, pivot);
  one = eliminated(one, pivot);
  other = eliminated(other, pivot);
  contest(&next, &one);
  contest(&next, &other);
  next = normalized(next, least);
  cut->left = pivot.rest;
  cut->left_times_right = pivot.soon;
  cut->right = next.rest;
  const Link link = {eliminated(one, next).rest, eliminated(other, next).rest};
  return link;
}

// Narrows `ends` to the left run, and returns those of the right one.
INLINE Ends split(Cut cut, Ends* ends) {
  const real first = evaluate(cut.right, *ends);
  const real last = evaluate(cut.left, *ends) - cut.left_times_right * first;
  const Ends right = {last, first, ends->last, ends->after};
  ends->last = last;
  ends->after = first;
  return right;
}

INLINE Equation closed(Relation relation) {
  const real zero = splat(0);
  const Equation result = {
      relation.times.first, relation.times.last, {{zero, zero, zero, zero}, relation.rhs}};
  return result;
}

INLINE Ends close(Link link, real least) {
  Equation pivot = closed(link.one), other = closed(link.other);
  contest(&pivot, &other);
  pivot = normalized(pivot, least);
  const real last = normalized(eliminated(other, pivot), least).rest.rhs;
  const Ends ends = {splat(0), pivot.rest.rhs - pivot.soon * last, last, splat(0)};
  return ends;
}
