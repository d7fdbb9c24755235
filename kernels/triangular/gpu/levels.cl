// Solves one level, with `lanes` work-items for each row. It waits for nothing, so it runs on any
// device. level_rows.h describes the data.

#define GROUP_ITEMS 64

kernel void solve_level(global Alarms* alarms, global const uint* offsets,
                        global const uint* columns, global const real* values, global const real* b,
                        global real* x, uint rows, uint first_position, uint end_position,
                        uint lanes, uint level_groups, global uint* stamps, uint stamp_index) {
  local real sums[GROUP_ITEMS];
  const uint item = get_local_id(0);
  const uint lane = item % lanes;
  const uint group = get_group_id(0) % level_groups;
  const uint position = first_position + group * (GROUP_ITEMS / lanes) + item / lanes;
  const size_t column_start = (get_group_id(0) / level_groups) * (size_t)rows;
  b += column_start;
  x += column_start;
  if (stamps && first_position == 0 && get_global_id(0) == 0) stamp(stamps);

  real sum = 0;
  uint last = 0;
  if (position < end_position) {
    last = offsets[position + 1] - 1;
    for (uint entry = offsets[position] + lane; entry < last; entry += lanes) {
      sum += values[entry] * x[columns[entry]];
    }
  }
  sums[item] = sum;
  for (uint distance = GROUP_ITEMS / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (distance < lanes && lane < distance) sums[item] += sums[item + distance];
  }

  if (position < end_position && lane == 0) {
    const uint row = columns[last];
    const real result = (b[row] - sums[item]) * values[last];
    x[row] = result;
    if (!isfinite(result)) raise_alarm(alarms, ALARM_NOT_FINITE);
  }
  if (stamps && item == 0) stamp(stamps + stamp_index);
}
