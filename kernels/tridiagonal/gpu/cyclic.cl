// gpu.cyclic: as many whole systems as fit a work-group's local memory. Cyclic reduction halves
// their rows until there is one for each work-item, and parallel cyclic reduction solves those.
//
// That finds each unknown on its own, so the residual is as large as the forward error. Only rows
// that are dominant by a margin, which bounds the condition number, are therefore accepted.

#define TILE_ROWS (GROUP_ITEMS * CHUNK_ROWS)
#define MOST_COUPLING splat(0.875f)

// Takes the rows `reach` away out of a row, which then refers to those twice as far.
INLINE Form reduced(local const Form* forms, uint index, uint reach) {
  const Form own = forms[index];
  Form above = {0, 0, 0}, below = {0, 0, 0};
  if (index >= reach) above = forms[index - reach];
  if (index + reach < TILE_ROWS) below = forms[index + reach];
  const real inverse = 1 / (1 - own.before * above.after - own.after * below.before);
  const Form result = {evaluate(own, above.rhs, below.rhs) * inverse,
                       -own.before * above.before * inverse, -own.after * below.after * inverse};
  return result;
}

// The system and the row at an index of the tile, in the order of memory.
INLINE uint2 locate(Batch batch, uint abreast, uint index) {
  return batch.row_step == 1 ? (uint2)(index / batch.rows, index % batch.rows)
                             : (uint2)(index % abreast, index / abreast);
}

kernel __attribute__((reqd_work_group_size(GROUP_ITEMS, 1, 1))) void cyclic(
    global Alarms* alarms, Batch batch, global const real* restrict values,
    global const real* restrict b, global real* restrict x) {
  local Form forms[TILE_ROWS];
  const uint item = get_local_id(0);
  const uint abreast = TILE_ROWS / batch.rows;
  const uint first_system = (uint)get_group_id(0) / batch.columns * abreast;
  b += column_start(batch, (uint)get_group_id(0) % batch.columns);
  x += column_start(batch, (uint)get_group_id(0) % batch.columns);

  UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
    const uint index = k * GROUP_ITEMS + item;
    const bool is_used = index < abreast * batch.rows;
    const uint2 at = locate(batch, abreast, index);
    const Row row = read_row(batch, values, b, first_system + at.x, is_used ? at.y : batch.rows);
    const real inverse = 1 / checked_diagonal(row);
    Form form = {row.rhs * inverse, row.lower * inverse, row.upper * inverse};
    if (fabs(form.before) + fabs(form.after) > MOST_COUPLING) form.rhs = NAN;
    forms[is_used ? at.x * batch.rows + at.y : index] = form;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint reach = 1; reach < CHUNK_ROWS; reach *= 2) {
    for (uint index = 2 * reach * item; index < TILE_ROWS; index += 2 * reach * GROUP_ITEMS) {
      const Form form = reduced(forms, index, reach);
      forms[index] = form;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (uint reach = CHUNK_ROWS; reach < batch.rows; reach *= 2) {
    const Form form = reduced(forms, CHUNK_ROWS * item, reach);
    barrier(CLK_LOCAL_MEM_FENCE);
    forms[CHUNK_ROWS * item] = form;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (uint reach = CHUNK_ROWS / 2; reach > 0; reach /= 2) {
    for (uint index = (2 * item + 1) * reach; index < TILE_ROWS; index += 2 * reach * GROUP_ITEMS) {
      const real after = index + reach < TILE_ROWS ? forms[index + reach].rhs : 0;
      const Form form = forms[index];
      forms[index].rhs = evaluate(form, forms[index - reach].rhs, after);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (uint index = item; index < abreast * batch.rows; index += GROUP_ITEMS) {
    const uint2 at = locate(batch, abreast, index);
    if (first_system + at.x >= batch.systems) continue;
    const real unknown = forms[at.x * batch.rows + at.y].rhs;
    x[place_of(batch, first_system + at.x, at.y)] = unknown;
    if (!isfinite(unknown)) raise_alarm(alarms, ALARM_NOT_FINITE);
  }
}
