#include "server/rpc/traffic.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "server/engine/activity.h"
#include "server/engine/budget.h"
#include "server/engine/periodic.h"

namespace sktune::rpc {
namespace {

using Seconds = std::chrono::duration<double>;

/// Each has a thread. The client libraries open another when they find theirs gone.
constexpr std::size_t max_callers = 4096;
/// In the middle of a request.
constexpr Seconds longest_silence{60};

Error as_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const Abandoned& stop) {
    return {Code::cancelled, "CANCELLED", stop.what()};
  } catch (const OverBudget& refusal) {
    return {Code::resource_exhausted, "OVER_BUDGET", refusal.what()};
  } catch (const std::bad_alloc&) {
    return {Code::resource_exhausted, "OUT_OF_MEMORY", "the server is out of memory"};
  } catch (const std::exception& error) {
    return {Code::internal, "INTERNAL", error.what()};
  }
}

}  // namespace

Traffic::Traffic(Engine& engine, const TrafficOptions& options, double idle_seconds,
                 Metrics* metrics)
    : engine_(engine),
      options_(options),
      idle_time_(idle_seconds),
      metrics_(metrics),
      watchdog_(every_second([this] { hang_up_on_the_silent(); })) {}

Error Traffic::current_error(std::string_view method) const {
  Error error = as_error();
  // A refusal's words may quote the client, so only its reason is logged.
  if (error.code() == Code::internal) {
    spdlog::error("a request failed: {}", error.what());
  } else {
    spdlog::debug("a request was refused: {}", error.reason());
  }
  if (metrics_ != nullptr) metrics_->count_error(method, error.reason());
  return error;
}

Traffic::Client& Traffic::client_of(const Identity& identity) {
  const std::scoped_lock lock(mutex_);
  Client& client = clients_[identity.name];
  if (!client.account) {
    const double share = identity.is_one_client ? options_.client_share : 1;
    client.max_requests = static_cast<int>(std::ceil(share * options_.max_requests));
    client.account = engine_.open_account(identity.name, share);
  }
  return client;
}

void Traffic::make_room() {
  if (callers_.size() < max_callers) return;
  Caller& idlest = **std::ranges::min_element(callers_, {}, [](const Caller* caller) {
    return std::pair(caller->is_hung_up_ || caller->is_in_request_, caller->silent_since_.load());
  });
  idlest.is_hung_up_ = true;
  idlest.line_.hang_up();
}

void Traffic::hang_up_on_the_silent() {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  for (Caller* caller : callers_) {
    const Seconds limit =
        caller->is_in_request_ ? std::min(longest_silence, idle_time_) : idle_time_;
    if (now - caller->silent_since_.load() < limit) continue;
    if (!std::exchange(caller->is_hung_up_, true)) caller->line_.hang_up();
  }
}

void Traffic::drain() {
  is_draining_ = true;
  const auto end = Clock::now() + Seconds(options_.drain_seconds);
  while (requests_ > 0 && Clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (requests_ > 0) spdlog::warn("cancelling {} requests that have not ended", requests_.load());
}

void Traffic::hang_up() {
  const std::scoped_lock lock(mutex_);
  for (const Caller* caller : callers_) caller->line_.hang_up();
}

Caller::Caller(Traffic& traffic, Identity identity, std::string_view method, Line line)
    : traffic_(traffic),
      identity_(std::move(identity)),
      method_(method),
      line_(std::move(line)),
      client_(traffic.client_of(identity_)),
      payer_(client_.account.get()),
      metrics_(traffic.metrics_ != nullptr ? &traffic.metrics_->of(method) : nullptr) {
  Activity::current() = {};
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.make_room();
  place_ = traffic_.callers_.insert(traffic_.callers_.end(), this);
  Activity::current().is_abandoned = std::cref(line_.is_abandoned);
}

Caller::~Caller() {
  Activity::current() = {};
  const std::scoped_lock lock(traffic_.mutex_);
  traffic_.callers_.erase(place_);
}

std::shared_ptr<Handle> Caller::find(std::string_view name) {
  auto handle = engine().find(name, identity_.name);
  if (is_in_request_) used_.push_back(handle.get());
  return handle;
}

Engine::Added Caller::add(MatrixInput matrix, const HandleOptions& options) {
  Engine::Added added = engine().add(std::move(matrix), options, identity_.name);
  used_.push_back(added.handle.get());
  return added;
}

Caller::Work::Work(Caller& caller) : caller_(caller) {
  caller.silent_since_.store(working, std::memory_order_relaxed);
  caller.is_in_request_.store(true, std::memory_order_relaxed);
}

Caller::Work::~Work() {
  caller_.is_in_request_.store(false, std::memory_order_relaxed);
  caller_.silent_since_.store(Clock::now(), std::memory_order_relaxed);
}

Caller::Request::Request(Caller& caller) : caller_(caller), start_(Clock::now()) {
  Traffic& traffic = caller.traffic_;
  const bool is_over_share = ++caller.client_.requests > caller.client_.max_requests;
  const bool is_over_limit = ++traffic.requests_ > traffic.options_.max_requests;
  // Refusing a release would only add to the load.
  const bool is_busy = (is_over_share || is_over_limit) && caller.method_ != "Release";
  if (is_busy || traffic.is_draining_) {
    --caller.client_.requests;
    --traffic.requests_;
    if (!is_busy) throw Error(Code::unavailable, "UNAVAILABLE", "the server is stopping");
    throw Error(
        Code::resource_exhausted, "TOO_MANY_REQUESTS",
        fmt::format("{} requests are in progress, which is {}",
                    is_over_limit ? traffic.options_.max_requests : caller.client_.max_requests,
                    is_over_limit ? "the server's limit" : "this client's share"));
  }
  caller.transfer_time_ = {};
  Activity& activity = Activity::current();
  activity.asked = start_;
  activity.queued = {};
}

Caller::Request::~Request() {
  const auto now = Clock::now();
  Activity& activity = Activity::current();
  if (std::exchange(activity.took_device_memory, false)) {
    for (const Handle* handle : caller_.used_) caller_.engine().note_device_memory(handle);
  }
  caller_.used_.clear();
  if (caller_.metrics_ != nullptr) {
    count_request(*caller_.metrics_,
                  {Seconds(now - start_).count(), Seconds(activity.queued).count(),
                   Seconds(caller_.transfer_time_).count()});
  }
  --caller_.client_.requests;
  --caller_.traffic_.requests_;
}

Caller::Transfer::Transfer(Caller& caller) : caller_(caller) {
  if (caller.is_in_request_) caller.silent_since_.store(Clock::now(), std::memory_order_relaxed);
}

Caller::Transfer::~Transfer() {
  if (!caller_.is_in_request_) return;
  caller_.transfer_time_ += Clock::now() - caller_.silent_since_.exchange(working);
}

}  // namespace sktune::rpc
