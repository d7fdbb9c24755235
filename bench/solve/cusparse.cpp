// cuSPARSE's SpSV, or SpSM for several right-hand sides, without its analysis.
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <algorithm>

#include "bench/peers/cuda.h"
#include "bench/solve/system.h"

namespace sktune::bench {
namespace {

using cuda::allocate;
using cuda::check;
using cuda::make;
using cuda::upload;

class Solver {
 public:
  Solver(const System& system, void* b, void* x)
      : type_(system.precision == Precision::f32 ? CUDA_R_32F : CUDA_R_64F),
        one_(system.precision == Precision::f32 ? static_cast<const void*>(&single_one)
                                                : &double_one),
        offsets_(upload(system.pattern().row_offsets)),
        columns_(upload(system.pattern().column_indices)),
        values_(std::visit([](const auto& values) { return upload(values); }, *system.values)),
        handle_(make<cusparseHandle_t>(cusparseCreate, cusparseDestroy)),
        matrix_(make<cusparseSpMatDescr_t>(
            cusparseCreateCsr, cusparseDestroySpMat, system.pattern().rows, system.pattern().rows,
            system.pattern().entries(), offsets_.get(), columns_.get(), values_.get(),
            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type_)) {
    auto fill = system.sweep->backward() ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    check(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    const Index rows = system.pattern().rows;
    if (system.columns == 1) {
      const auto vector = [&](void* data) {
        return make<cusparseDnVecDescr_t>(cusparseCreateDnVec, cusparseDestroyDnVec, rows, data,
                                          type_);
      };
      analyse(vector(b), vector(x), CUSPARSE_SPSV_ALG_DEFAULT,
              make<cusparseSpSVDescr_t>(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr),
              cusparseSpSV_bufferSize, cusparseSpSV_analysis, cusparseSpSV_solve, as_is);
    } else {
      const auto block = [&](void* data) {
        return make<cusparseDnMatDescr_t>(cusparseCreateDnMat, cusparseDestroyDnMat, rows,
                                          system.columns, rows, data, type_, CUSPARSE_ORDER_COL);
      };
      analyse(block(b), block(x), CUSPARSE_SPSM_ALG_DEFAULT,
              make<cusparseSpSMDescr_t>(cusparseSpSM_createDescr, cusparseSpSM_destroyDescr),
              cusparseSpSM_bufferSize, cusparseSpSM_analysis, cusparseSpSM_solve, as_is, as_is);
    }
  }

  void enqueue() const { enqueue_(); }

 private:
  static constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  static constexpr float single_one = 1;
  static constexpr double double_one = 1;

  void analyse(const auto& b, const auto& x, auto algorithm, const auto& analysis, auto size_buffer,
               auto run_analysis, auto solve, auto... operations) {
    const auto call = [=, this](auto function, auto... rest) {
      check(function(handle_.get(), operations..., one_, matrix_.get(), b.get(), x.get(), type_,
                     algorithm, analysis.get(), rest...));
    };
    std::size_t bytes = 0;
    call(size_buffer, &bytes);
    workspace_ = allocate(bytes);
    call(run_analysis, workspace_.get());
    enqueue_ = [=] { call(solve); };
  }

  cudaDataType type_;
  const void* one_;
  std::shared_ptr<void> offsets_;
  std::shared_ptr<void> columns_;
  std::shared_ptr<void> values_;
  std::shared_ptr<void> workspace_;
  std::shared_ptr<cusparseContext> handle_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::function<void()> enqueue_;
};

}  // namespace

void time_cusparse(const System& system, bool resident_only, Figures& figures) {
  if (!cuda::has_device()) return;
  const std::size_t bytes = system.b.size();
  const auto host_b = make<void*>(cudaMallocHost, cudaFreeHost, bytes);
  const auto host_x = make<void*>(cudaMallocHost, cudaFreeHost, bytes);
  std::ranges::copy(system.b, static_cast<std::byte*>(host_b.get()));
  const std::span result(static_cast<std::byte*>(host_x.get()), bytes);
  const auto b = upload(system.b);
  const auto x = allocate(bytes);
  const Solver solver(system, b.get(), x.get());

  figures["cusparse_resident"] = system.time(
      "cuSPARSE",
      [&] {
        solver.enqueue();
        check(cudaStreamSynchronize(nullptr));
      },
      [&] {
        check(cudaMemcpy(host_x.get(), x.get(), bytes, cudaMemcpyDeviceToHost));
        return result;
      });
  if (resident_only) return;
  figures["cusparse_host"] = system.time(
      "cuSPARSE with its copies",
      [&] {
        check(cudaMemcpyAsync(b.get(), host_b.get(), bytes, cudaMemcpyHostToDevice));
        solver.enqueue();
        check(cudaMemcpyAsync(host_x.get(), x.get(), bytes, cudaMemcpyDeviceToHost));
        check(cudaStreamSynchronize(nullptr));
      },
      [&] { return result; });
}

}  // namespace sktune::bench
