// One OpenCL device: its memory, its compiled programs and its queue.
// Every failure is an `Error` with the reason DEVICE_FAULT.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "kernels/cpu/turns.h"
#include "kernels/opencl/discovery.h"
#include "matrix/input.h"

namespace sktune {

/// Memory on the device. Copies share it; an empty one reaches a kernel as a null pointer.
struct DeviceBuffer {
  std::shared_ptr<void> memory;
  std::size_t bytes = 0;
};

/// A compiled kernel, owned by its device.
struct Kernel;

class KernelArgument {
 public:
  // NOLINTBEGIN(google-explicit-constructor): an argument list reads like a call.
  KernelArgument(const DeviceBuffer& buffer) { hold(buffer.memory.get()); }
  KernelArgument(std::uint32_t number) { hold(number); }
  KernelArgument(std::int32_t number) { hold(number); }
  // NOLINTEND(google-explicit-constructor)
  /// A `real`.
  KernelArgument(double number, Precision precision) {
    with_real(precision, [&]<class Real>(Real) { hold(static_cast<Real>(number)); });
  }
  /// A struct, which must last until the launch has been queued.
  explicit KernelArgument(std::span<const std::byte> bytes)
      : elsewhere_(bytes.data()), size_(bytes.size()) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const void* data() const { return elsewhere_ != nullptr ? elsewhere_ : &word_; }

 private:
  template <class Value>
  void hold(Value value) {
    size_ = sizeof value;
    std::memcpy(&word_, &value, sizeof value);
  }

  std::uint64_t word_ = 0;
  const void* elsewhere_ = nullptr;
  std::size_t size_ = 0;
};

/// What kernels have reported since the last wait; see primitives.cl.
struct Alarms {
  bool not_finite = false;
  bool timed_out = false;
};

/// How often a device has failed, by kind.
struct Faults {
  std::int64_t build = 0;
  std::int64_t memory = 0;  ///< The driver's refusals, and the budget's.
  std::int64_t timeout = 0;
  std::int64_t other = 0;  ///< As when the device is lost.

  bool operator==(const Faults&) const = default;
};

class Queue;

/// Thread-safe. Its own calls don't wait for the queue.
class Device {
 public:
  /// `choice` is "auto", "cpu" or an index. Returns null for "cpu", and for "auto" without a GPU.
  static std::unique_ptr<Device> open(const std::string& choice);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  [[nodiscard]] const DeviceInfo& info() const;
  /// Whether a work-group is made of warps that run, wait and shuffle on their own.
  [[nodiscard]] bool has_warps() const;

  [[nodiscard]] Faults faults() const;

  /// Charges this thread's account.
  [[nodiscard]] DeviceBuffer allocate(std::size_t bytes);
  /// As `allocate`, for memory that only the queue's `write`, `read` and `launch` will touch.
  /// Buffers of the size last asked for are used again, since the driver is slow to make them.
  [[nodiscard]] DeviceBuffer borrow(std::size_t bytes);
  [[nodiscard]] std::size_t allocated_bytes() const;
  [[nodiscard]] DeviceBuffer upload(std::span<const std::byte> bytes);

  /// Page-locks host memory, for as long as the result lives, where the driver can.
  [[nodiscard]] std::shared_ptr<void> pin(std::span<std::byte> memory);

  /// Compiles `source` after primitives.cl, once for each precision and set of options. It will
  /// run in work-groups of up to `group_items`, which is 512 or 1,024; fewer get more registers.
  const Kernel& kernel(std::string_view source, const std::string& name, Precision precision,
                       const std::string& options, int group_items = 1024);

  /// Waits until no other thread holds the queue, within this thread's `QueuePatience`.
  [[nodiscard]] Queue take_queue();

 private:
  friend class Queue;
  struct State;
  explicit Device(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// Sole use of the device's in-order queue, and of the scratch memory that goes with it. Commands
/// return at once: host memory that they name must stay until `wait`, or until this is destroyed.
class Queue {
 public:
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  void write(const DeviceBuffer& buffer, std::size_t offset_bytes, std::span<const std::byte> from);
  void read(const DeviceBuffer& buffer, std::size_t offset_bytes, std::span<std::byte> to);
  /// Copies that run alongside kernels, which must keep to other parts of the buffer meanwhile.
  /// Such a write waits only for others like it, and the next launch waits for it. Such a read
  /// waits for all that was queued before it, and holds up only others like it.
  void write_alongside(const DeviceBuffer& buffer, std::size_t offset_bytes,
                       std::span<const std::byte> from);
  void read_alongside(const DeviceBuffer& buffer, std::size_t offset_bytes,
                      std::span<std::byte> to);
  void fill(const DeviceBuffer& buffer, std::uint8_t byte);

  /// The kernel's first parameter is `alarms`, which is not among `arguments`.
  void launch(const Kernel& kernel, std::size_t groups, std::size_t group_items,
              std::initializer_list<KernelArgument> arguments);

  [[nodiscard]] Alarms wait();

  /// Two scratch vectors on each side, `slot` 0 or 1, which only grow. The host's are pinned.
  const DeviceBuffer& device_scratch(int slot, std::size_t bytes);
  std::span<std::byte> host_scratch(int slot, std::size_t bytes);

 private:
  friend class Device;
  explicit Queue(Device& device);

  Device& device_;
  std::unique_lock<Turns> lock_;
  bool busy_ = false;
  bool busy_alongside_ = false;
};

}  // namespace sktune
