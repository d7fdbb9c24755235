// A batch as kernels see it. It is compiled between a method and a kernel.

typedef struct {
  uint rows, systems;
  uint row_step, system_step;
  uint lower_start, upper_start;
  uint columns;
  float tolerance;
} Batch;

INLINE uint size_of(Batch batch) {
  return batch.rows * batch.systems;
}

INLINE size_t column_start(Batch batch, uint column) {
  return (size_t)column * size_of(batch);
}

INLINE bool has_row(Batch batch, uint system, uint row) {
  return row < batch.rows && system < batch.systems;
}

INLINE uint place_of(Batch batch, uint system, uint row) {
  return system * batch.system_step + row * batch.row_step;
}

// `b` is one column. A row that the batch lacks is idle.
INLINE Row read_row(Batch batch, global const real* values, global const real* b, uint system,
                    uint row) {
  const bool is_there = has_row(batch, system, row);
  const uint place = place_of(batch, system, row);
  const Row result = {is_there && row > 0 ? values[batch.lower_start + place] : 0,
                      is_there ? values[size_of(batch) + place] : 1,
                      is_there && row + 1 < batch.rows ? values[batch.upper_start + place] : 0,
                      is_there ? b[place] : 0};
  return result;
}
