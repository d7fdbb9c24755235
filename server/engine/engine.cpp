#include "server/engine/engine.h"

#include <fmt/format.h>
#include <openssl/rand.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <map>

#include "server/engine/budget.h"
#include "server/engine/devices.h"
#include "server/engine/general_handle.h"
#include "server/engine/heap.h"
#include "server/engine/imported_plan.h"
#include "server/engine/lu_handle.h"
#include "server/engine/periodic.h"
#include "server/engine/plan_slot.h"
#include "server/engine/preconditioner_handle.h"
#include "server/engine/search_handle.h"
#include "server/engine/triangle_handle.h"
#include "server/engine/tridiagonal_handle.h"
#include "sktune/error.h"

namespace sktune {
namespace {

std::string unguessable_name() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    throw Error(Code::internal, "NO_ENTROPY", "the system gave no random bytes");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::map<int, std::int64_t> limits_of(const Devices& devices, const EngineOptions& options) {
  std::map<int, std::int64_t> limits{{host_memory, devices.front().commons->host_memory_bytes}};
  for (const Services& services : devices) {
    if (!services.hardware.gpu) continue;
    const DeviceInfo& gpu = services.hardware.gpu->info();
    limits[gpu.index] =
        options.gpu_memory_bytes > 0 ? options.gpu_memory_bytes : gpu.memory_bytes / 4 * 3;
  }
  return limits;
}

}  // namespace

struct Engine::State {
  explicit State(const EngineOptions& options)
      : devices(open_devices(options)),
        idle_time(std::chrono::duration_cast<HandleTable::Clock::duration>(
            std::chrono::duration<double>(options.idle_seconds))),
        budget(std::make_shared<Budget>(limits_of(devices, options),
                                        [this](int memory) { return evict(memory, nullptr); })) {
    commons.account = budget.get();
    try {
      commons.database.open();
    } catch (const Error& error) {
      spdlog::error("No plan is read or stored until the database can be opened: {}", error.what());
    }
    database_version = commons.database.version();
    housekeeper = every_second([this] { keep_house(); });
  }

  ~State() {
    housekeeper = {};
    commons.stop_tuning();  // It may evict.
  }

  /// One of that owner's handles, or with null anyone's.
  bool evict(int memory, const std::string* owner) {
    const bool is_evicted = handles.evict([&](const HandleTable::Entry& entry) {
      return (owner == nullptr || entry.owner == *owner) &&
             (memory == host_memory || (entry.device == memory && entry.holds_device_memory));
    });
    if (is_evicted) ++commons.counts.evictions;
    // A pattern that awaits tuning outlives its last handle.
    return (commons.background && commons.background->drop_orphan()) || is_evicted;
  }

  void keep_house() try {
    while (handles.expire(HandleTable::Clock::now() - idle_time)) ++commons.counts.expiries;
    heap.look(budget->used_bytes(host_memory), budget->limit_bytes(host_memory));
    const auto version = commons.database.version();
    if (std::exchange(database_version, version) == version) return;
    const ChargeTo server(budget.get());
    for (const auto& watched : commons.live_slots.all()) {
      if (const auto slot = watched.lock()) slot->adopt_stored();
    }
  } catch (const std::exception& error) {
    spdlog::warn("New plans were left unused: {}", error.what());
  }

  Devices devices;
  Commons& commons = *devices.front().commons;
  HandleTable::Clock::duration idle_time;
  std::shared_ptr<Budget> budget;
  HandleTable handles;
  std::optional<std::int64_t> database_version;
  HeapTrimmer heap;
  std::jthread housekeeper;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_unique<State>(options)) {}

Engine::~Engine() = default;

Engine::Added Engine::add(MatrixInput matrix, const HandleOptions& options,
                          std::string_view owner) {
  const bool iterates = std::holds_alternative<GeneralOptions>(options) ||
                        std::holds_alternative<PreconditionerOptions>(options);
  Services& services =
      choose_device(state_->devices, state_->handles, owner, iterates, matrix.columns);
  const auto make = [&](const auto& own) { return make_handle(services, std::move(matrix), own); };
  Added added{unguessable_name(), std::visit(make, options)};
  state_->handles.add({.name = added.name,
                       .owner = std::string(owner),
                       .handle = added.handle,
                       .device = memory_of(services),
                       .iterates = iterates});
  return added;
}

std::shared_ptr<Handle> Engine::find(std::string_view name, std::string_view owner) const {
  if (auto handle = state_->handles.find(name, owner)) return handle;
  throw Error(Code::not_found, "UNKNOWN_HANDLE",
              "the server has no such matrix: it was released or evicted, or the server has "
              "restarted");
}

void Engine::release(std::string_view name, std::string_view owner) {
  state_->handles.release(name, owner);
}

std::shared_ptr<Budget> Engine::open_account(std::string owner, double share) {
  return std::make_shared<Budget>(state_->budget, share,
                                  [state = state_.get(), owner = std::move(owner)](int memory) {
                                    return state->evict(memory, &owner);
                                  });
}

void Engine::note_device_memory(const Handle* handle) {
  state_->handles.for_each([&](HandleTable::Entry& entry) {
    entry.holds_device_memory |= entry.handle.get() == handle;
  });
}

EngineStatistics Engine::statistics() const {
  std::map<int, std::int64_t> handles;
  std::int64_t all_handles = 0;
  state_->handles.for_each([&](const HandleTable::Entry& entry) {
    ++handles[entry.device];
    ++all_handles;
  });
  const Pacer::Records longest = state_->commons.pacer.records();
  EngineStatistics statistics{state_->commons.counts, state_->commons.database.error_count(),
                              longest.measurement_seconds, longest.wait_seconds};
  const auto add = [&](int memory, std::int64_t count, const Faults& faults) {
    const Budget& budget = *state_->budget;
    statistics.memories.push_back(
        {memory, budget.used_bytes(memory), budget.limit_bytes(memory), count, faults});
  };
  add(host_memory, all_handles, {});
  for (const Services& services : state_->devices) {
    const auto& gpu = services.hardware.gpu;
    if (gpu) add(gpu->info().index, handles[gpu->info().index], gpu->faults());
  }
  return statistics;
}

std::vector<TuningRecord> Engine::stored_plans(std::string_view fingerprint_prefix,
                                               Detail detail) const {
  return state_->commons.database.list(fingerprint_prefix, detail);
}

std::int64_t Engine::forget_plans(std::string_view fingerprint_prefix) {
  return state_->commons.database.forget(fingerprint_prefix);
}

void Engine::import_plans(std::span<const TuningRecord> records) {
  std::ranges::for_each(records, check_imported);
  state_->commons.database.store(records);
}

const Machine& Engine::machine() const {
  return state_->devices.front().machine;
}

bool Engine::uses_device(int index) const {
  return std::ranges::count(state_->devices, index, memory_of) > 0;
}

std::shared_ptr<void> Engine::pin(std::span<std::byte> memory) {
  auto pins = std::make_shared<std::vector<std::shared_ptr<void>>>();
  for (const Services& services : state_->devices) {
    if (services.hardware.gpu) pins->push_back(services.hardware.gpu->pin(memory));
  }
  return pins;
}

}  // namespace sktune
