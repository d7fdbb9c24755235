#include "server/engine/engine.h"

#include <fmt/format.h>
#include <openssl/rand.h>

#include <array>
#include <map>
#include <mutex>

#include "server/engine/general_handle.h"
#include "server/engine/lu_handle.h"
#include "server/engine/preconditioner_handle.h"
#include "server/engine/triangle_handle.h"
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

}  // namespace

struct Engine::State {
  explicit State(const EngineOptions& options) : services(options) {}

  Services services;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Handle>, std::less<>> handles;
};

Engine::Engine(const EngineOptions& options) : state_(std::make_unique<State>(options)) {}

Engine::~Engine() = default;

std::string Engine::add(MatrixInput matrix, const HandleOptions& options) {
  auto handle = std::visit(
      [&](const auto& own) { return make_handle(state_->services, std::move(matrix), own); },
      options);
  std::string name = unguessable_name();
  const std::scoped_lock lock(state_->mutex);
  state_->handles.emplace(name, std::move(handle));
  return name;
}

std::shared_ptr<Handle> Engine::find(std::string_view name) const {
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->handles.find(name);
  if (found == state_->handles.end()) {
    throw Error(Code::not_found, "UNKNOWN_HANDLE",
                "the server has no such matrix: it was released, or the server has restarted");
  }
  return found->second;
}

void Engine::release(std::string_view name) {
  std::unique_lock lock(state_->mutex);
  const auto released = state_->handles.extract(std::string(name));
  lock.unlock();  // Freeing a large matrix takes milliseconds.
}

std::vector<TuningRecord> Engine::stored_plans(std::string_view fingerprint_prefix,
                                               Detail detail) const {
  return state_->services.database.list(fingerprint_prefix, detail);
}

std::int64_t Engine::forget_plans(std::string_view fingerprint_prefix) {
  return state_->services.database.forget(fingerprint_prefix);
}

void Engine::import_plans(std::span<const TuningRecord> records) {
  for (const TuningRecord& record : records) {
    const std::string& name = record.key.fingerprint;
    if (name.size() != 64 || name.find_first_not_of("0123456789abcdef") != std::string::npos) {
      refuse_plan("its fingerprint is not 64 hex digits");
    }
    parse_plan(split_payload(record.payload).text, record.levels.count);
  }
  state_->services.database.store(records);
}

const Machine& Engine::machine() const {
  return state_->services.machine;
}

std::optional<int> Engine::device_index() const {
  const auto& gpu = state_->services.hardware.gpu;
  return gpu ? std::optional(gpu->info().index) : std::nullopt;
}

std::shared_ptr<void> Engine::pin(std::span<std::byte> memory) {
  const auto& gpu = state_->services.hardware.gpu;
  return gpu ? gpu->pin(memory) : nullptr;
}

}  // namespace sktune
