// gpu.systems: a work-item sweeps down a whole system and back. It loads CHUNK_ROWS rows at a time,
// so that it waits for memory once for all of them.

// `tails` is interleaved whatever the batch's layout, and x holds the forward sweep's results.
kernel void systems(global Alarms* alarms, Batch batch, global const real* restrict values,
                    global const real* restrict b, global real* restrict x,
                    global Tail* restrict tails) {
  const uint system = get_global_id(0) % batch.systems;
  const uint column = get_global_id(0) / batch.systems;
  if (column >= batch.columns) return;
  b += column_start(batch, column);
  x += column_start(batch, column);
  tails += column_start(batch, column) + system;

  const real least = least_pivot(batch.tolerance, batch.rows);
  Carry carry = first_carry();
  real carried = 0;
  for (uint first = 0; first <= batch.rows; first += CHUNK_ROWS) {
    Row rows[CHUNK_ROWS];
    UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
      rows[k] = read_row(batch, values, b, system, first + k);
    }
    UNROLLED for (uint k = 0; k < CHUNK_ROWS; ++k) {
      const Step step = factor(&carry, rows[k], least);
      const real rhs = forward(step, &carried, rows[k].rhs);
      const uint row = first + k - 1;  // Wraps around before the first.
      if (row >= batch.rows) continue;
      tails[row * batch.systems] = step.tail;
      x[place_of(batch, system, row)] = rhs;
    }
  }

  real next = 0, second = 0, poison = 0;
  for (int last = batch.rows - 1; last >= 0; last -= CHUNK_ROWS) {
    Tail own[CHUNK_ROWS];
    real rhs[CHUNK_ROWS];
    UNROLLED for (int k = 0; k < CHUNK_ROWS; ++k) {
      own[k] = tails[max(last - k, 0) * batch.systems];
      rhs[k] = x[place_of(batch, system, max(last - k, 0))];
    }
    UNROLLED for (int k = 0; k < CHUNK_ROWS; ++k) {
      if (k > last) continue;
      const real unknown = backward(own[k], rhs[k], next, second);
      x[place_of(batch, system, last - k)] = unknown;
      poison += 0 * unknown;
      second = next;
      next = unknown;
    }
  }
  if (isnan(poison)) raise_alarm(alarms, ALARM_NOT_FINITE);
}
