// cuSPARSE's SpMV, at the better of its CSR algorithms, and the textbook iterations on its SpMV and
// SpSV and on cuBLAS. All analysis is done beforehand.
#include <cublas_v2.h>
#include <cusparse.h>

#include <cmath>
#include <utility>

#include "bench/iterate/suites.h"
#include "bench/peers/cuda.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {
namespace {

using namespace cuda;

constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr double one = 1;
constexpr double zero = 0;

struct Dense {
  explicit Dense(Index size)
      : size(size),
        memory(upload(Vector(size, 0))),
        view(make<cusparseDnVecDescr_t>(cusparseCreateDnVec, cusparseDestroyDnVec, size,
                                        memory.get(), CUDA_R_64F)) {}

  [[nodiscard]] double* data() const { return static_cast<double*>(memory.get()); }
  void load(const double* from) const {
    check(cudaMemcpyAsync(data(), from, sizeof(double) * size, cudaMemcpyDefault));
  }
  void store(Vector& to) const {
    check(cudaMemcpy(to.data(), data(), sizeof(double) * size, cudaMemcpyDefault));
  }

  Index size;
  std::shared_ptr<void> memory;
  std::shared_ptr<cusparseDnVecDescr> view;
};

/// to = A from, or A^-1 from
using Map = std::function<void(const Dense& from, const Dense& to)>;

struct Csr {
  explicit Csr(const Sparse& matrix)
      : offsets(upload(matrix.pattern->row_offsets)),
        columns(upload(matrix.pattern->column_indices)),
        values(upload(matrix.reals())),
        view(make<cusparseSpMatDescr_t>(
            cusparseCreateCsr, cusparseDestroySpMat, matrix.pattern->rows, matrix.pattern->columns,
            matrix.pattern->entries(), offsets.get(), columns.get(), values.get(),
            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F)) {}

  std::shared_ptr<cusparseContext> handle = make<cusparseHandle_t>(cusparseCreate, cusparseDestroy);
  std::shared_ptr<void> offsets;
  std::shared_ptr<void> columns;
  std::shared_ptr<void> values;
  std::shared_ptr<cusparseSpMatDescr> view;
};

Map product_with(const Sparse& matrix, cusparseSpMVAlg_t algorithm, const Dense& x,
                 const Dense& y) {
  const auto call = [algorithm, csr = Csr(matrix)](auto function, const Dense& from,
                                                   const Dense& to, auto last) {
    check(function(csr.handle.get(), as_is, &one, csr.view.get(), from.view.get(), &zero,
                   to.view.get(), CUDA_R_64F, algorithm, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, x, y, &bytes);
  const auto workspace = allocate(bytes);
  call(cusparseSpMV_preprocess, x, y, workspace.get());
  return [=](const Dense& from, const Dense& to) { call(cusparseSpMV, from, to, workspace.get()); };
}

Map solve_with(const Sparse& triangle, cusparseFillMode_t fill, const Dense& b, const Dense& x) {
  const Csr csr(triangle);
  check(cusparseSpMatSetAttribute(csr.view.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
  const auto analysis =
      make<cusparseSpSVDescr_t>(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
  const auto call = [=](auto function, const Dense& from, const Dense& to, auto... rest) {
    check(function(csr.handle.get(), as_is, &one, csr.view.get(), from.view.get(), to.view.get(),
                   CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, analysis.get(), rest...));
  };
  std::size_t bytes = 0;
  call(cusparseSpSV_bufferSize, b, x, &bytes);
  const auto workspace = allocate(bytes);
  call(cusparseSpSV_analysis, b, x, workspace.get());
  return
      [call, workspace](const Dense& from, const Dense& to) { call(cusparseSpSV_solve, from, to); };
}

double product_seconds(const Sparse& matrix, const Vector& given, Team& team) {
  const Dense x(matrix.pattern->columns);
  const Dense y(matrix.pattern->rows);
  x.load(given.data());
  const auto result = [&] {
    Vector copy(y.size);
    y.store(copy);
    return copy;
  };
  double best = INFINITY;
  for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    const Map multiply = product_with(matrix, algorithm, x, y);
    const Contender peer{[&] { multiply(x, y); }, [] { check(cudaDeviceSynchronize()); }, result};
    best = std::min(best, time_product(matrix, given, peer, team));
  }
  return best;
}

double copy_bytes_per_second() {
  constexpr std::size_t bytes = 1 << 30;
  const std::array buffers{allocate(bytes), allocate(bytes)};
  return 2 * bytes / median_seconds(11, [&] {
           check(cudaMemcpyAsync(buffers[0].get(), buffers[1].get(), bytes, cudaMemcpyDefault));
           check(cudaDeviceSynchronize());
         });
}

class Iterations {
 public:
  Iterations(const Sparse& matrix, const std::array<Sparse, 2>& factors)
      : size_(matrix.pattern->rows),
        multiply_(product_with(matrix, CUSPARSE_SPMV_CSR_ALG1, p, v)),
        lower_(solve_with(factors[0], CUSPARSE_FILL_MODE_LOWER, r, between)),
        upper_(solve_with(factors[1], CUSPARSE_FILL_MODE_UPPER, between, z)) {
    // Each library loads a kernel on its first call.
    precondition(r, z);
    multiply_(z, v);
    add(dot(r, z), z, p);
    scale(1, p);
  }

  Solution solve(IterativeMethod method, const Vector& b) const {
    Solution solution{Vector(size_, 0)};
    const Stopwatch stopwatch;
    r.load(b.data());
    for (const Dense* each : {&x, &p, &v})
      check(cudaMemsetAsync(each->data(), 0, sizeof(double) * size_));
    const double goal = tolerance * tolerance * dot(r, r);
    solution.iterations = method == IterativeMethod::cg ? cg(goal) : bicgstab(goal);
    x.store(solution.x);
    solution.seconds = stopwatch.seconds();
    return solution;
  }

 private:
  static constexpr int max_iterations = 10'000;

  [[nodiscard]] int cg(double goal) const {
    int iterations = 0;
    for (double rho = 1; iterations < max_iterations && dot(r, r) > goal; ++iterations) {
      precondition(r, z);
      const double last_rho = std::exchange(rho, dot(r, z));
      scale(rho / last_rho, p);
      add(1, z, p);
      multiply_(p, v);
      const double alpha = rho / dot(p, v);
      add(alpha, p, x);
      add(-alpha, v, r);
    }
    return iterations;
  }

  [[nodiscard]] int bicgstab(double goal) const {
    shadow.load(r.data());
    int iterations = 0;
    for (double rho = 1, alpha = 1, omega = 1; iterations < max_iterations && dot(r, r) > goal;
         ++iterations) {
      const double last_rho = std::exchange(rho, dot(shadow, r));
      add(-omega, v, p);
      scale(rho / last_rho * (alpha / omega), p);
      add(1, r, p);
      precondition(p, z);
      multiply_(z, v);
      alpha = rho / dot(shadow, v);
      add(alpha, z, x);
      add(-alpha, v, r);
      precondition(r, z);
      multiply_(z, t);
      omega = dot(t, r) / dot(t, t);
      add(omega, z, x);
      add(-omega, t, r);
    }
    return iterations;
  }

  void precondition(const Dense& from, const Dense& to) const {
    lower_(from, between);
    upper_(between, to);
  }
  [[nodiscard]] double dot(const Dense& left, const Dense& right) const {
    double result = 0;
    check(cublasDdot(blas_.get(), size_, left.data(), 1, right.data(), 1, &result));
    return result;
  }
  void add(double factor, const Dense& from, const Dense& to) const {
    check(cublasDaxpy(blas_.get(), size_, &factor, from.data(), 1, to.data(), 1));
  }
  void scale(double factor, const Dense& vector) const {
    check(cublasDscal(blas_.get(), size_, &factor, vector.data(), 1));
  }

  Index size_;
  Dense x{size_}, r{size_}, shadow{size_}, p{size_}, v{size_}, t{size_}, z{size_}, between{size_};
  std::shared_ptr<cublasContext> blas_ = make<cublasHandle_t>(cublasCreate, cublasDestroy);
  Map multiply_;
  Map lower_;
  Map upper_;
};

Solver make_solver(IterativeMethod method, const Sparse& matrix,
                   const std::array<Sparse, 2>& factors) {
  return [method, iterations = Iterations(matrix, factors)](const Vector& b) {
    return iterations.solve(method, b);
  };
}

}  // namespace

void add_cusparse(Peers& peers) {
  if (!cuda::has_device()) return;
  peers.cusparse_product_seconds = product_seconds;
  peers.copy_bytes_per_second = copy_bytes_per_second;
  peers.cusparse_solver = make_solver;
}

}  // namespace sktune::bench
