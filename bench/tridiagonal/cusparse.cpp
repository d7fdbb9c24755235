#include "bench/tridiagonal/cusparse.h"

#include <cusparse.h>

#include "bench/peers/cuda.h"
#include "kernels/stopwatch.h"

namespace sktune::bench {
namespace {

using cuda::check;

void copy_and_wait(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
}

}  // namespace

double cusparse_seconds(Routine routine, const tridiagonal::Shape& shape,
                        const Buffer<double>& values, const Buffer<double>& b, Buffer<double>& x,
                        int runs) {
  static const auto library = cuda::make<cusparseHandle_t>(cusparseCreate, [](cusparseHandle_t) {});
  const std::size_t bytes = std::span(b).size_bytes();
  const auto given_values = cuda::upload(values);
  const auto given_b = cuda::upload(b);
  const auto own_values = cuda::allocate(3 * bytes);
  const auto own_x = cuda::allocate(bytes);
  auto* lower = static_cast<double*>(own_values.get());
  double* diagonal = lower + b.size();
  double* upper = diagonal + b.size();
  auto* rhs = static_cast<double*>(own_x.get());
  const int rows = shape.rows;

  // A routine and the query for its work space differ only in their last argument.
  const auto call = [&](const auto& pivoting, const auto& plain, const auto& strided,
                        const auto& interleaved, auto last) {
    cusparseHandle_t handle = library.get();
    switch (routine) {
      case Routine::gtsv2:
        return check(pivoting(handle, rows, 1, lower, diagonal, upper, rhs, rows, last));
      case Routine::gtsv2_nopivot:
        return check(plain(handle, rows, 1, lower, diagonal, upper, rhs, rows, last));
      case Routine::strided_batch:
        return check(strided(handle, rows, lower, diagonal, upper, rhs, shape.systems, rows, last));
      case Routine::interleaved_thomas:
        return check(
            interleaved(handle, 0, rows, lower, diagonal, upper, rhs, shape.systems, last));
    }
  };
  std::size_t work_bytes = 0;
  call(cusparseDgtsv2_bufferSizeExt, cusparseDgtsv2_nopivot_bufferSizeExt,
       cusparseDgtsv2StridedBatch_bufferSizeExt, cusparseDgtsvInterleavedBatch_bufferSizeExt,
       &work_bytes);
  const auto work = cuda::allocate(work_bytes);

  std::vector<double> samples;
  for (int run = -1; run < runs; ++run) {
    // All overwrite b, and one the values too. Restoring them is not timed.
    if (run < 0 || routine == Routine::interleaved_thomas) {
      copy_and_wait(lower, given_values.get(), 3 * bytes);
    }
    copy_and_wait(rhs, given_b.get(), bytes);
    const double seconds = seconds_of([&] {
      call(cusparseDgtsv2, cusparseDgtsv2_nopivot, cusparseDgtsv2StridedBatch,
           cusparseDgtsvInterleavedBatch, work.get());
      check(cudaDeviceSynchronize());
    });
    if (run >= 0) samples.push_back(seconds);
  }
  copy_and_wait(x.data(), rhs, bytes);
  return median(samples);
}

double device_copy_bytes_per_second() {
  constexpr std::size_t bytes = std::size_t{1} << 30;
  const auto from = cuda::allocate(bytes);
  const auto to = cuda::allocate(bytes);
  return 2.0 * bytes / median_seconds(11, [&] { copy_and_wait(to.get(), from.get(), bytes); });
}

}  // namespace sktune::bench
