// A search by SuiteSparse:GraphBLAS: masked products, pushing or pulling by Beamer's rule.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include "bench/search/graphs.h"
#include "kernels/stopwatch.h"

extern "C" {
#include <GraphBLAS.h>
}

namespace sktune::bench {
namespace {

void require(GrB_Info status) {
  if (status != GrB_SUCCESS)
    throw std::runtime_error("GraphBLAS failed: " + std::to_string(status));
}

struct Objects {
  Objects() = default;
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    for (GrB_Matrix* matrix : {&forward, &backward}) GrB_Matrix_free(matrix);
    for (GrB_Vector* vector : {&frontier, &depths, &parents}) GrB_Vector_free(vector);
  }

  GrB_Matrix forward = nullptr;
  GrB_Matrix backward = nullptr;
  GrB_Vector frontier = nullptr;
  GrB_Vector depths = nullptr;
  GrB_Vector parents = nullptr;
};

void search(Objects& self, GrB_Index count, Index source) {
  for (GrB_Vector vector : {self.frontier, self.depths, self.parents}) {
    require(GrB_Vector_clear(vector));
  }
  require(GrB_Vector_setElement_INT32(self.frontier, source, source));
  GrB_Index unreached = count;
  GrB_Index size = 1;
  for (Index depth = 0; size > 0; ++depth) {
    require(GrB_Vector_assign(self.parents, self.frontier, nullptr, self.frontier, GrB_ALL, count,
                              GrB_DESC_S));
    require(GrB_Vector_assign_INT32(self.depths, self.frontier, nullptr, depth, GrB_ALL, count,
                                    GrB_DESC_S));
    unreached -= size;
    const bool pulls = size > unreached / 8 && size > count / 512;
    require(GxB_Vector_Option_set(self.frontier, GxB_SPARSITY_CONTROL,
                                  pulls ? GxB_BITMAP : GxB_SPARSE));
    require(pulls ? GrB_mxv(self.frontier, self.parents, nullptr, GxB_ANY_SECONDI_INT32,
                            self.backward, self.frontier, GrB_DESC_RSC)
                  : GrB_vxm(self.frontier, self.parents, nullptr, GxB_ANY_SECONDI_INT32,
                            self.frontier, self.forward, GrB_DESC_RSC));
    require(GrB_Vector_nvals(&size, self.frontier));
  }
}

void copy_out(GrB_Vector vector, std::span<Index> to) {
  GrB_Index count = to.size();
  std::vector<GrB_Index> places(count);
  std::vector<Index> values(count);
  require(GrB_Vector_extractTuples_INT32(places.data(), values.data(), &count, vector));
  std::ranges::fill(to, -1);
  for (GrB_Index item = 0; item < count; ++item) to[places[item]] = values[item];
}

}  // namespace

// Its answer stays in its own vectors while the clock runs.
Search graphblas_search(const Pattern& graph, int threads) {
  static const GrB_Info started = GrB_init(GrB_NONBLOCKING);
  require(started);
  require(GxB_Global_Option_set(GxB_GLOBAL_NTHREADS, threads));
  const GrB_Index count = graph.rows;
  const auto self = std::make_shared<Objects>();
  const std::vector<GrB_Index> offsets(graph.row_offsets.begin(), graph.row_offsets.end());
  std::vector<GrB_Index> columns(graph.entries() + 1);  // It refuses a null array, even if empty.
  std::ranges::copy(graph.column_indices, columns.begin());
  const std::vector<std::uint8_t> ones(columns.size(), 1);
  require(GrB_Matrix_import_UINT8(&self->forward, GrB_UINT8, count, count, offsets.data(),
                                  columns.data(), ones.data(), offsets.size(), columns.size(),
                                  ones.size(), GrB_CSR_FORMAT));
  require(GrB_Matrix_new(&self->backward, GrB_UINT8, count, count));
  require(GrB_transpose(self->backward, nullptr, nullptr, self->forward, nullptr));
  require(GrB_Vector_new(&self->frontier, GrB_INT32, count));
  for (GrB_Vector* vector : {&self->depths, &self->parents}) {
    require(GrB_Vector_new(vector, GrB_INT32, count));
    require(GxB_Vector_Option_set(*vector, GxB_SPARSITY_CONTROL, GxB_BITMAP + GxB_FULL));
  }
  return [self, count](Index source, std::span<Index> tree) {
    const double seconds = seconds_of([&] { search(*self, count, source); });
    copy_out(self->depths, tree.first(count));
    copy_out(self->parents, tree.last(count));
    return seconds;
  };
}

}  // namespace sktune::bench
