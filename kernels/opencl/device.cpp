#include "kernels/opencl/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <utility>

#include "kernels/opencl/bindings.h"
#include "kernels/opencl/patience.h"
#include "kernels/opencl/primitives.cl.h"
#include "sktune/error.h"

namespace sktune {

struct Kernel {
  cl::Kernel kernel;
};

namespace {

// cl_nv_create_buffer, which the Khronos headers lack.
using CreateBufferNv = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*,
                                  cl_int*);
constexpr cl_bitfield nv_in_host_memory = 1;
constexpr cl_bitfield nv_pinned = 2;

/// Buffers that wait to be borrowed again take at most one part in so many of a device's memory.
constexpr std::int64_t spares_share = 64;

/// A word for each alarm, as primitives.cl numbers them.
using AlarmWords = std::array<std::uint32_t, 2>;

[[noreturn]] void fault(const std::string& cause) {
  throw Error(Code::internal, "DEVICE_FAULT", cause);
}

class FaultCounter {
 public:
  void add(std::int64_t Faults::* kind) {
    const std::scoped_lock lock(mutex_);
    ++(faults_.*kind);
  }
  Faults read() {
    const std::scoped_lock lock(mutex_);
    return faults_;
  }

  /// Calls into the bindings, and turns their exceptions into ours.
  template <class Body>
  decltype(auto) guard(const Body& body) {
    try {
      return body();
    } catch (const cl::BuildError& error) {
      add(&Faults::build);
      const auto logs = error.getBuildLog();
      fault("an OpenCL kernel failed to build: " + (logs.empty() ? "" : logs.front().second));
    } catch (const cl::Error& error) {
      add(error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ? &Faults::memory : &Faults::other);
      fault(fmt::format("{} failed with OpenCL error {}", error.what(), error.err()));
    } catch (const OverBudget& refusal) {
      add(&Faults::memory);
      fault(refusal.what());
    }
  }

 private:
  std::mutex mutex_;
  Faults faults_;
};

cl::Buffer unwrap(const DeviceBuffer& buffer) {
  return cl::Buffer(static_cast<cl_mem>(buffer.memory.get()), true);
}

}  // namespace

struct Device::State {
  explicit State(FoundDevice found)
      : info(std::move(found.info)),
        device(std::move(found.device)),
        context(device),
        queue(context, device),
        upload_queue(context, device),
        inbound_queue(context, device),
        outbound_queue(context, device) {
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
    // Warps have made progress independently, and had scoped loads, since compute capability 7.
    has_warps = has("cl_nv_device_attribute_query") &&
                device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() >= 7;
    if (has("cl_nv_create_buffer")) {
      create_buffer_nv = reinterpret_cast<CreateBufferNv>(clGetExtensionFunctionAddressForPlatform(
          device.getInfo<CL_DEVICE_PLATFORM>(), "clCreateBufferNV"));
    }
  }

  /// Null if the driver can't.
  cl::Buffer create_nv(cl_mem_flags flags, cl_bitfield nv_flags, std::size_t bytes,
                       void* memory) const {
    if (create_buffer_nv == nullptr || bytes == 0) return {};
    cl_int status = CL_SUCCESS;
    return cl::Buffer(create_buffer_nv(context(), flags, nv_flags, bytes, memory, &status));
  }

  DeviceInfo info;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
  cl::CommandQueue upload_queue;  ///< For matrices, so that they hold up no solve.
  cl::CommandQueue inbound_queue;
  cl::CommandQueue outbound_queue;
  bool has_warps = false;
  FaultCounter faults;
  std::atomic<std::size_t> allocated_bytes = 0;
  CreateBufferNv create_buffer_nv = nullptr;

  std::mutex kernels_mutex;
  struct Compiled {
    cl::Program program;
    std::map<std::string, Kernel> kernels;
  };
  std::map<std::pair<const char*, std::string>, Compiled> programs;  ///< By source and options.

  /// Charges this thread's account for what `make` gives, which `on_release` gets in the end.
  DeviceBuffer own(std::size_t bytes, const std::function<cl::Buffer()>& make,
                   std::function<void(const cl::Buffer&)> on_release) {
    if (bytes == 0) return {};
    return faults.guard([&]() -> DeviceBuffer {
      const auto charge = std::make_shared<Charge>(info.index, bytes);
      const cl::Buffer buffer = make();
      allocated_bytes += bytes;
      // The deleter's copies are what keep the buffer and its charge alive.
      const auto release = [this, buffer, charge, bytes, on_release](void*) {
        allocated_bytes -= bytes;
        if (on_release) on_release(buffer);
      };
      return {std::shared_ptr<void>(buffer(), release), bytes};
    });
  }

  std::mutex spares_mutex;
  std::vector<cl::Buffer> spares;
  std::size_t spare_bytes = 0;  ///< Of each.

  Turns queue_turns;  // Guards all that follows.
  std::vector<cl::Event> awaited_writes;
  cl::Buffer alarms;
  /// Where the host reads them: `alarms` itself if that is in host memory, which saves a copy.
  AlarmWords* alarm_words = &alarm_copy;
  AlarmWords alarm_copy{};
  std::array<DeviceBuffer, 2> device_scratch;
  struct Pinned {
    Buffer<std::byte> memory;
    std::shared_ptr<void> pin;
  };
  std::array<Pinned, 2> host_scratch;
};

std::unique_ptr<Device> Device::open(const std::string& choice) {
  if (choice == "cpu") return nullptr;
  return FaultCounter().guard([&]() -> std::unique_ptr<Device> {
    const std::vector<FoundDevice> devices = find_devices();
    const auto found = std::ranges::find_if(devices, [&](const FoundDevice& each) {
      return choice == "auto" ? each.info.is_gpu : choice == std::to_string(each.info.index);
    });
    if (found != devices.end()) {
      return std::unique_ptr<Device>(new Device(std::make_unique<State>(*found)));
    }
    if (choice == "auto") return nullptr;
    throw Error(Code::invalid_argument, "NO_SUCH_DEVICE",
                fmt::format("there is no device '{}': give auto, cpu or an index that `sktune "
                            "devices` lists (it finds {}){}",
                            choice, devices.size(),
                            devices.empty() ? ". A GPU needs its maker's OpenCL driver" : ""));
  });
}

Device::Device(std::unique_ptr<State> state) : state_(std::move(state)) {
  State& self = *state_;
  self.alarms = self.create_nv(CL_MEM_READ_WRITE, nv_in_host_memory, sizeof(AlarmWords), nullptr);
  if (self.alarms() != nullptr) {
    self.alarm_words = static_cast<AlarmWords*>(self.queue.enqueueMapBuffer(
        self.alarms, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, sizeof(AlarmWords)));
    *self.alarm_words = {};
    // OpenCL doesn't promise that a mapped buffer shows a kernel's writes, so see that it does.
    constexpr std::string_view probe =
        "kernel void probe(global Alarms* alarms) { raise_alarm(alarms, ALARM_NOT_FINITE); }";
    Queue queue = take_queue();
    queue.launch(kernel(probe, "probe", Precision::f32, ""), 1, 1, {});
    if (queue.wait().not_finite) return;
  }
  self.alarm_words = &self.alarm_copy;
  self.alarms = cl::Buffer(self.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                           sizeof(AlarmWords), self.alarm_words);
}

Device::~Device() = default;

const DeviceInfo& Device::info() const {
  return state_->info;
}

bool Device::has_warps() const {
  return state_->has_warps;
}

DeviceBuffer Device::allocate(std::size_t bytes) {
  return state_->own(bytes, [&] { return cl::Buffer(state_->context, CL_MEM_READ_WRITE, bytes); },
                     {});
}

DeviceBuffer Device::borrow(std::size_t bytes) {
  State& self = *state_;
  const auto take = [&] {
    const std::scoped_lock lock(self.spares_mutex);
    if (std::exchange(self.spare_bytes, bytes) != bytes) self.spares.clear();
    if (self.spares.empty()) return cl::Buffer(self.context, CL_MEM_READ_WRITE, bytes);
    cl::Buffer spare = std::move(self.spares.back());
    self.spares.pop_back();
    return spare;
  };
  return self.own(bytes, take, [&self, bytes](const cl::Buffer& buffer) {
    const std::scoped_lock lock(self.spares_mutex);
    const bool fits = std::cmp_less_equal((self.spares.size() + 1) * bytes,
                                          self.info.memory_bytes / spares_share);
    if (fits && bytes == self.spare_bytes) self.spares.push_back(buffer);
  });
}

Faults Device::faults() const {
  return state_->faults.read();
}

std::size_t Device::allocated_bytes() const {
  return state_->allocated_bytes;
}

DeviceBuffer Device::upload(std::span<const std::byte> bytes) {
  DeviceBuffer buffer = allocate(bytes.size());
  if (bytes.empty()) return buffer;
  state_->faults.guard([&] {
    state_->upload_queue.enqueueWriteBuffer(unwrap(buffer), CL_TRUE, 0, bytes.size(), bytes.data());
    // A blocking write may return once the data is staged, before another queue can see it.
    state_->upload_queue.finish();
  });
  return buffer;
}

std::shared_ptr<void> Device::pin(std::span<std::byte> memory) {
  return std::make_shared<cl::Buffer>(state_->create_nv(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                                        nv_pinned, memory.size(), memory.data()));
}

const Kernel& Device::kernel(std::string_view source, const std::string& name, Precision precision,
                             const std::string& options, int group_items) {
  if (precision == Precision::f64 && !info().has_f64) fault(info().name + " has no fp64");
  constexpr int registers_per_unit = 1 << 16;
  const std::string for_warps =
      fmt::format("-DHAS_WARPS -cl-nv-maxrregcount={}", registers_per_unit / group_items);
  const std::string all_options =
      fmt::format("-cl-std=CL1.2 -w -DREAL_BITS={} -DMAX_GROUP_ITEMS={} {} {}",
                  8 * bytes_of(precision), group_items, has_warps() ? for_warps : "", options);
  const std::scoped_lock lock(state_->kernels_mutex);
  auto& [program, kernels] = state_->programs[{source.data(), all_options}];
  Kernel& cached = kernels[name];
  state_->faults.guard([&] {
    if (program() == nullptr) {
      const cl::Program built(state_->context, std::string(primitives_cl) + std::string(source));
      built.build(all_options.c_str());
      program = built;
    }
    if (cached.kernel() == nullptr) cached.kernel = cl::Kernel(program, name.c_str());
  });
  return cached;
}

Queue Device::take_queue() {
  const QueuePatience::Limit patience = QueuePatience::current();
  if (!patience) {
    state_->queue_turns.lock();
  } else if (!state_->queue_turns.lock_unless_held_for(*patience)) {
    throw Error(Code::unavailable, "DEVICE_BUSY", "a long run has the device");
  }
  return Queue(*this);
}

Queue::Queue(Device& device)
    : device_(device), lock_(device.state_->queue_turns, std::adopt_lock) {}

Queue::~Queue() {
  Device::State& state = *device_.state_;
  if (busy_) clFinish(state.queue());
  if (!busy_alongside_) return;
  clFinish(state.inbound_queue());
  clFinish(state.outbound_queue());
  state.awaited_writes.clear();
}

void Queue::write(const DeviceBuffer& buffer, std::size_t offset_bytes,
                  std::span<const std::byte> from) {
  if (from.empty()) return;
  busy_ = true;
  device_.state_->faults.guard([&] {
    device_.state_->queue.enqueueWriteBuffer(unwrap(buffer), CL_FALSE, offset_bytes, from.size(),
                                             from.data());
  });
}

void Queue::read(const DeviceBuffer& buffer, std::size_t offset_bytes, std::span<std::byte> to) {
  if (to.empty()) return;
  busy_ = true;
  device_.state_->faults.guard([&] {
    device_.state_->queue.enqueueReadBuffer(unwrap(buffer), CL_FALSE, offset_bytes, to.size(),
                                            to.data());
  });
}

void Queue::write_alongside(const DeviceBuffer& buffer, std::size_t offset_bytes,
                            std::span<const std::byte> from) {
  if (from.empty()) return;
  busy_alongside_ = true;
  Device::State& state = *device_.state_;
  device_.state_->faults.guard([&] {
    state.inbound_queue.enqueueWriteBuffer(unwrap(buffer), CL_FALSE, offset_bytes, from.size(),
                                           from.data(), nullptr,
                                           &state.awaited_writes.emplace_back());
    state.inbound_queue.flush();
  });
}

void Queue::read_alongside(const DeviceBuffer& buffer, std::size_t offset_bytes,
                           std::span<std::byte> to) {
  if (to.empty()) return;
  busy_ = busy_alongside_ = true;
  const Device::State& state = *device_.state_;
  device_.state_->faults.guard([&] {
    std::vector<cl::Event> so_far(1);
    state.queue.enqueueMarkerWithWaitList(nullptr, so_far.data());
    state.queue.flush();
    state.outbound_queue.enqueueReadBuffer(unwrap(buffer), CL_FALSE, offset_bytes, to.size(),
                                           to.data(), &so_far);
    state.outbound_queue.flush();
  });
}

void Queue::fill(const DeviceBuffer& buffer, std::uint8_t byte) {
  if (buffer.bytes == 0) return;
  busy_ = true;
  device_.state_->faults.guard(
      [&] { device_.state_->queue.enqueueFillBuffer(unwrap(buffer), byte, 0, buffer.bytes); });
}

void Queue::launch(const Kernel& kernel, std::size_t groups, std::size_t group_items,
                   std::initializer_list<KernelArgument> arguments) {
  busy_ = true;
  device_.state_->faults.guard([&] {
    cl::Kernel target = kernel.kernel;
    cl_uint position = 0;
    target.setArg(position++, device_.state_->alarms);
    for (const KernelArgument& argument : arguments) {
      target.setArg(position++, argument.size(), argument.data());
    }
    const auto writes = std::exchange(device_.state_->awaited_writes, {});
    device_.state_->queue.enqueueNDRangeKernel(target, cl::NullRange, groups * group_items,
                                               group_items, &writes);
  });
}

Alarms Queue::wait() {
  Device::State& state = *device_.state_;
  AlarmWords& words = *state.alarm_words;
  const bool is_copy = &words == &state.alarm_copy;
  return device_.state_->faults.guard([&] {
    if (is_copy) state.queue.enqueueReadBuffer(state.alarms, CL_FALSE, 0, sizeof words, &words);
    state.queue.finish();
    if (busy_alongside_) state.outbound_queue.finish();
    busy_ = false;
    const Alarms alarms{.not_finite = words[0] != 0, .timed_out = words[1] != 0};
    if (alarms.timed_out) state.faults.add(&Faults::timeout);
    if (alarms.not_finite || alarms.timed_out) {
      words = {};
      if (is_copy) state.queue.enqueueWriteBuffer(state.alarms, CL_TRUE, 0, sizeof words, &words);
    }
    return alarms;
  });
}

const DeviceBuffer& Queue::device_scratch(int slot, std::size_t bytes) {
  DeviceBuffer& scratch = device_.state_->device_scratch.at(slot);
  if (scratch.bytes < bytes) {
    scratch = {};
    scratch = device_.allocate(bytes);
  }
  return scratch;
}

std::span<std::byte> Queue::host_scratch(int slot, std::size_t bytes) {
  auto& [memory, pin] = device_.state_->host_scratch.at(slot);
  if (memory.size() < bytes) {
    pin.reset();
    memory = Buffer<std::byte>(bytes);
    pin = device_.pin(memory);
  }
  return std::span(memory).first(bytes);
}

}  // namespace sktune
