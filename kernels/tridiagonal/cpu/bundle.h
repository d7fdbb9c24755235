// Pieces of systems side by side, one to each SIMD lane, read and written a chunk at a time. Like
// methods.h, it goes inside the namespace of each instruction set.

/// No more than a chunk has rows, so that transposing takes whole vectors.
template <class Real>
inline constexpr int lanes_of = std::min<int>(chunk_rows, vector_bytes / sizeof(Real));

template <class Real>
struct VectorOf {
  using Type [[gnu::vector_size(lanes_of<Real> * sizeof(Real))]] = Real;
};
template <class Real>
using Vector = typename VectorOf<Real>::Type;

template <int first, class Value, int... lane>
HWY_INLINE Value zip(Value one, Value other, std::integer_sequence<int, lane...> /*lanes*/) {
  return __builtin_shufflevector(one, other,
                                 (first + (lane / 2) + (lane % 2 * sizeof...(lane)))...);
}

template <int lanes, class Value>
HWY_INLINE void transpose(Value* square) {
#pragma GCC unroll 3
  for (int round = 1; round < lanes; round *= 2) {
    Value zipped[lanes];
    constexpr auto all = std::make_integer_sequence<int, lanes>();
#pragma GCC unroll 4
    for (int k = 0; k < lanes / 2; ++k) {
      zipped[2 * k] = zip<0>(square[k], square[k + (lanes / 2)], all);
      zipped[(2 * k) + 1] = zip<lanes / 2>(square[k], square[k + (lanes / 2)], all);
    }
#pragma GCC unroll 8
    for (int k = 0; k < lanes; ++k) square[k] = zipped[k];
  }
}

template <class Real>
class Bundle {
 public:
  static constexpr int lanes = lanes_of<Real>;
  using Value = Vector<Real>;
  using Starts = std::int64_t[lanes];

  static std::int64_t count(const Job<Real>& job, Index piece_rows) {
    return pieces_of(pieces_of(job.shape.rows, piece_rows) * job.shape.systems * job.columns,
                     lanes);
  }

  /// Pieces are taken in the order of memory. Spare lanes repeat the last one. `ahead` bundles
  /// later, this thread will read on where this one does.
  HWY_NOINLINE Bundle(const Job<Real>& job, Index piece_rows, std::int64_t index, int ahead)
      : job_(&job), step_(job.shape.row_step()) {
    const Shape& shape = job.shape;
    const std::int64_t parts = pieces_of(shape.rows, piece_rows);
    const std::int64_t inner_count = shape.interleaved ? shape.systems : parts;
    const std::int64_t outer_count = shape.interleaved ? parts : shape.systems;
    std::int64_t inner = index * lanes % inner_count;
    std::int64_t outer = index * lanes / inner_count % outer_count;
    std::int64_t column = index * lanes / inner_count / outer_count;
    is_adjacent_ = shape.interleaved && inner + lanes <= inner_count;
    // The rows of an interleaved batch may all fall in one cache set, so lines can wait there only
    // briefly.
    prefetch_ = shape.interleaved ? 4 * lanes : std::int64_t{ahead} * lanes * piece_rows;
    for (int lane = 0; lane < lanes; ++lane) {
      const std::int64_t system = shape.interleaved ? inner : outer;
      const std::int64_t part = shape.interleaved ? outer : inner;
      first_rows_[lane] = part * piece_rows;
      matrix_starts_[lane] = (system * shape.system_step()) + (part * piece_rows * step_);
      vector_starts_[lane] = (column * shape.size()) + matrix_starts_[lane];
      pieces_[lane] = (((column * shape.systems) + system) * parts) + part;
      fewest_rows_ = std::min<std::int64_t>(fewest_rows_, shape.rows - (part * piece_rows));
      least_room_ = std::min(least_room_, shape.size() - matrix_starts_[lane]);
      if (inner + 1 < inner_count) {
        ++inner;
      } else if (outer + 1 < outer_count) {
        inner = 0;
        ++outer;
      } else if (column + 1 < job.columns) {
        inner = outer = 0;
        ++column;
      }
    }
  }

  /// A lane's piece, among all in the order of columns, systems and rows.
  [[nodiscard]] std::int64_t piece(int lane) const { return pieces_[lane]; }

  /// The chunk that starts `offset` rows into each piece. Rows past a system's end are idle.
  template <class Row>
  HWY_INLINE void read(Index offset, Row* rows) const {
    Value block[4][chunk_rows];
    read_block(offset, block);
#pragma GCC unroll 8
    for (int k = 0; k < chunk_rows; ++k) {
      rows[k] = {block[0][k], block[1][k], block[2][k], block[3][k]};
    }
  }

  HWY_NOINLINE void write(Index offset, const Value* chunk) const {
    Real* x = job_->x + (offset * step_);
    if (step_ == 1 && offset + chunk_rows <= fewest_rows_) {
      for (int first = 0; first < chunk_rows; first += lanes) {
        Value square[lanes];
#pragma GCC unroll 8
        for (int k = 0; k < lanes; ++k) square[k] = chunk[first + k];
        transpose<lanes>(square);
#pragma GCC unroll 8
        for (int lane = 0; lane < lanes; ++lane) {
          std::memcpy(x + vector_starts_[lane] + first, &square[lane], sizeof(Value));
        }
      }
    } else if (is_adjacent_) {
      for (int k = 0; k < rows_from(offset, 0); ++k) {
        std::memcpy(x + vector_starts_[0] + (k * step_), &chunk[k], sizeof(Value));
      }
    } else {
      for (int lane = 0; lane < lanes; ++lane) {
        for (int k = 0; k < rows_from(offset, lane); ++k) {
          x[vector_starts_[lane] + (k * step_)] = chunk[k][lane];
        }
      }
    }
  }

 private:
  [[nodiscard]] HWY_INLINE int rows_from(Index offset, int lane) const {
    return std::min<std::int64_t>(chunk_rows, job_->shape.rows - first_rows_[lane] - offset);
  }

  HWY_NOINLINE void read_block(Index offset, Value (*block)[chunk_rows]) const {
    read_array(job_->matrix.lower, matrix_starts_, offset, block[0]);
    read_array(job_->matrix.diagonal, matrix_starts_, offset, block[1]);
    read_array(job_->matrix.upper, matrix_starts_, offset, block[2]);
    read_array(job_->b, vector_starts_, offset, block[3]);
    const Value zero{};
    if (offset == 0) block[0][0] = first_rows_ == 0 ? zero : block[0][0];
    if (offset + chunk_rows < fewest_rows_) return;
    for (int k = 0; k < chunk_rows; ++k) {
      const Bits<Value> left = job_->shape.rows - offset - k - first_rows_;
      block[0][k] = left > 0 ? block[0][k] : zero;
      block[1][k] = left > 0 ? block[1][k] : zero + 1;
      block[2][k] = left > 1 ? block[2][k] : zero;
      block[3][k] = left > 0 ? block[3][k] : zero;
    }
  }

  HWY_NOINLINE void read_array(const Real* array, const Starts& starts, Index offset,
                               Value* chunk) const {
    if (step_ == 1 && offset + chunk_rows <= least_room_) {
      for (int first = 0; first < chunk_rows; first += lanes) {
        Value square[lanes];
#pragma GCC unroll 8
        for (int lane = 0; lane < lanes; ++lane) {
          const Real* place = array + starts[lane] + offset + first;
          std::memcpy(&square[lane], place, sizeof(Value));
          if (first == 0) __builtin_prefetch(place + prefetch_, 0, 2);
        }
        transpose<lanes>(square);
#pragma GCC unroll 8
        for (int k = 0; k < lanes; ++k) chunk[first + k] = square[k];
      }
    } else if (is_adjacent_) {
      for (int k = 0; k < rows_from(offset, 0); ++k) {
        const Real* place = array + starts[0] + ((offset + k) * step_);
        std::memcpy(&chunk[k], place, sizeof(Value));
        __builtin_prefetch(place + prefetch_, 0, 2);
      }
    } else {
      for (int lane = 0; lane < lanes; ++lane) {
        for (int k = 0; k < rows_from(offset, lane); ++k) {
          chunk[k][lane] = array[starts[lane] + ((offset + k) * step_)];
        }
      }
    }
  }

  Bits<Value> first_rows_;
  const Job<Real>* job_;
  std::int64_t step_;
  std::int64_t prefetch_;
  Starts matrix_starts_;
  Starts vector_starts_;
  Starts pieces_;
  std::int64_t fewest_rows_ = max_rows;  ///< From a piece's start to its system's end.
  std::int64_t least_room_ = max_rows;   ///< Likewise to the end of the batch.
  bool is_adjacent_;
};
