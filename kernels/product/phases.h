// Where a product's time went.
#pragma once

namespace sktune::product {

/// On the CPU it is all the kernel's.
struct Phases {
  double upload_seconds = 0;
  double kernel_seconds = 0;
  double download_seconds = 0;
  double gigaflops = 0;  ///< Over the kernel's time.
  /// Likewise. It counts the matrix as CSR, whatever its layout, and each x and y once.
  double gigabytes_per_second = 0;
};

}  // namespace sktune::product
