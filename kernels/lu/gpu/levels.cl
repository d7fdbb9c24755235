// Refactors level by level; see structure.h. No kernel waits for another work-group, and each entry
// has one writer in a launch, so they run on any device and always give the same bits.
// Every kernel takes the items from `first` up to `end` of its own list.

#define MAX_WIDTH 64
#define TILE_ROWS 144
#define BLOCK 4

typedef struct {
  uint left, right, left_stride, right_stride, first_row_index, first_column_index, level;
  uchar rows, columns;
  ushort depth;
} Update;

typedef struct {
  uint place, stride, first_index, rows, first_column, first_update, end_update;
} TileJob;

typedef struct {
  uint place, stride, width;
} Block;

// Some rows of a panel, and the upper triangle that they are to be divided by.
typedef struct {
  uint place, stride, width, rows, triangle, triangle_row_stride, triangle_column_stride, divides;
} Strip;

// `rule` holds a tolerance and a boost.
INLINE real boosted(real pivot, global const real* rule) {
  return rule[1] != 0 && fabs(pivot) <= rule[0] ? copysign(rule[1], pivot) : pivot;
}

kernel void clear(global Alarms* alarms, global real* panels, uint first, uint end,
                  global const uint2* ranges) {
  const uint2 range = ranges[first + get_group_id(0)];
  for (uint place = range.x + get_local_id(0); place < range.y; place += get_local_size(0)) {
    panels[place] = 0;
  }
}

kernel void load(global Alarms* alarms, global real* panels, uint first, uint end,
                 global const uint2* loads, global const real* inputs) {
  const uint item = first + get_global_id(0);
  if (item < end) panels[loads[item].x] = inputs[loads[item].y];
}

// A work-item for each target. Its sum has the place, with the top bit set for a pivot that is a
// node of its own, and the first of its products.
kernel void multiply(global Alarms* alarms, global real* panels, uint first, uint end,
                     global const uint2* sums, global const uint2* products,
                     global const real* rule) {
  const uint item = first + get_global_id(0);
  if (item >= end) return;
  const uint place = sums[item].x & 0x7fffffff;
  real value = panels[place];
  for (uint product = sums[item].y; product < sums[item + 1].y; ++product) {
    value -= panels[products[product].x] * panels[products[product].y];
  }
  panels[place] = place == sums[item].x ? value : boosted(value, rule);
}

// Each work-item takes BLOCK x BLOCK entries of an update, with neighbours on adjacent rows.
INLINE void subtract_blocks(global real* panels, Update update, local const uint* row_places,
                            local const uint* column_offsets) {
  const uint row_blocks = (update.rows + BLOCK - 1) / BLOCK;
  const uint blocks = row_blocks * ((update.columns + BLOCK - 1) / BLOCK);
  for (uint block = get_local_id(0); block < blocks; block += get_local_size(0)) {
    const uint row = block % row_blocks;
    const uint column = block / row_blocks * BLOCK;
    global const real* left = panels + update.left;
    global const real* right = panels + update.right;
    real sums[BLOCK * BLOCK] = {0};
    for (uint step = 0; step < update.depth; ++step) {
      real lefts[BLOCK], rights[BLOCK];
#pragma unroll
      for (uint k = 0; k < BLOCK; ++k) {
        lefts[k] = left[min(row + k * row_blocks, update.rows - 1u)];
        rights[k] = right[min(column + k, update.columns - 1u)];
      }
#pragma unroll
      for (uint k = 0; k < BLOCK * BLOCK; ++k) sums[k] += lefts[k % BLOCK] * rights[k / BLOCK];
      left += update.left_stride;
      right += update.right_stride;
    }
#pragma unroll
    for (uint k = 0; k < BLOCK * BLOCK; ++k) {
      const uint i = row + k % BLOCK * row_blocks;
      const uint j = column + k / BLOCK;
      if (i < update.rows && j < update.columns) {
        panels[row_places[i] + column_offsets[j]] -= sums[k];
      }
    }
  }
}

// A work-group for each tile, which takes the updates that one level has for it.
kernel void update(global Alarms* alarms, global real* panels, uint first, uint end,
                   global const TileJob* jobs, global const Update* updates,
                   global const uint* indices) {
  local uint tile_indices[TILE_ROWS], row_places[TILE_ROWS], column_offsets[MAX_WIDTH];
  const TileJob job = jobs[first + get_group_id(0)];
  const uint item = get_local_id(0);
  const uint items = get_local_size(0);
  for (uint row = item; row < job.rows; row += items) {
    tile_indices[row] = indices[job.first_index + row];
  }
  for (uint next = job.first_update; next < job.end_update; ++next) {
    const Update update = updates[next];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint row = item; row < update.rows; row += items) {
      const uint index = indices[update.first_row_index + row];
      uint found = 0;
      for (uint stride = 128; stride > 0; stride /= 2) {
        if (found + stride < job.rows && tile_indices[found + stride] <= index) found += stride;
      }
      row_places[row] = job.place + found;
    }
    for (uint column = item; column < update.columns; column += items) {
      column_offsets[column] =
          (indices[update.first_column_index + column] - job.first_column) * job.stride;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    subtract_blocks(panels, update, row_places, column_offsets);
  }
}

// A work-group for each diagonal block. Columns are divided only on the way out, so that a step
// needs one barrier.
kernel void factor(global Alarms* alarms, global real* panels, uint first, uint end,
                   global const Block* blocks, global const real* rule) {
  local real dense[MAX_WIDTH * MAX_WIDTH];
  const Block block = blocks[first + get_group_id(0)];
  const uint row = get_local_id(0) % MAX_WIDTH;
  const uint turn = get_local_id(0) / MAX_WIDTH;
  const uint turns = get_local_size(0) / MAX_WIDTH;
  const uint width = row < block.width ? block.width : 0;
  for (uint column = turn; column < width; column += turns) {
    dense[column * MAX_WIDTH + row] = panels[block.place + column * block.stride + row];
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (uint step = 0; step < block.width; ++step) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (step < width) {
      const real pivot = boosted(dense[step * MAX_WIDTH + step], rule);
      const real entry = dense[step * MAX_WIDTH + row];
      const real result = row < step ? entry : row == step ? pivot : entry / pivot;
      if (turn == 0) panels[block.place + step * block.stride + row] = result;
      for (uint column = step + 1 + turn; row > step && column < width; column += turns) {
        dense[column * MAX_WIDTH + row] -= result * dense[column * MAX_WIDTH + step];
      }
    }
  }
}

// A warp's worth of work-items for each strip, and one for each of its rows.
kernel void solve(global Alarms* alarms, global real* panels, uint first, uint end,
                  global const Strip* strips) {
  const uint item = first + get_global_id(0) / WARP_LANES;
  const uint row = get_global_id(0) % WARP_LANES;
  if (item >= end || row >= strips[item].rows) return;
  const Strip strip = strips[item];
  real solved[MAX_WIDTH];
  for (uint column = 0; column < strip.width; ++column) {
    global real* target = panels + strip.place + column * strip.stride + row;
    global const real* entry = panels + strip.triangle + column * strip.triangle_column_stride;
    real value = *target;
    for (uint step = 0; step < column; ++step, entry += strip.triangle_row_stride) {
      value -= solved[step] * *entry;
    }
    *target = solved[column] = strip.divides ? value / *entry : value;
  }
}

kernel void note_time(global Alarms* alarms, global uint* stamps, uint index) {
  stamp(stamps + index);
}
