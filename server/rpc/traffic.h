// The calls and requests in progress: how many may run, which have stalled, and their end.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/engine/engine.h"
#include "server/rpc/gate.h"
#include "server/rpc/metrics.h"

namespace sktune {

struct TrafficOptions {
  int max_requests = 256;     ///< Running or waiting, together.
  double client_share = 0.5;  ///< Of those and of each memory budget, for one named client.
  double drain_seconds = 20;
};

namespace rpc {

using Clock = std::chrono::steady_clock;

class Caller;

/// Thread-safe.
class Traffic {
 public:
  /// `metrics` may be null.
  Traffic(Engine& engine, const TrafficOptions& options, double idle_seconds, Metrics* metrics);

  /// Refuses new requests, and returns once those in progress have ended or their time is up.
  void drain();
  /// On every caller.
  void hang_up();
  /// The exception being handled, as what the client is told. It is logged and counted.
  [[nodiscard]] Error current_error(std::string_view method) const;

 private:
  friend class Caller;
  struct Client {
    std::shared_ptr<Budget> account;
    int max_requests = 0;
    std::atomic<int> requests = 0;
  };

  Client& client_of(const Identity& identity);
  void make_room();  ///< With `mutex_` held.
  void hang_up_on_the_silent();

  Engine& engine_;
  TrafficOptions options_;
  std::chrono::duration<double> idle_time_;
  Metrics* metrics_;
  std::atomic<int> requests_ = 0;
  std::atomic<bool> is_draining_ = false;
  std::mutex mutex_;
  std::map<std::string, Client> clients_;
  std::list<Caller*> callers_;
  std::jthread watchdog_;
};

/// One client on one call or shared-memory connection, made and used on that one's thread. While
/// it lives, what the thread allocates is the client's, and its work stops if the client gives up.
class Caller {
 public:
  struct Line {
    std::function<bool()> is_abandoned;
    std::function<void()> hang_up;  ///< From any thread. It ends every wait for the client.
  };

  Caller(Traffic& traffic, Identity identity, std::string_view method, Line line);
  ~Caller();
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  [[nodiscard]] const Line& line() const { return line_; }
  [[nodiscard]] Engine& engine() const { return traffic_.engine_; }
  [[nodiscard]] Budget& account() const { return *client_.account; }

  /// One of its own handles. Throws UNKNOWN_HANDLE.
  [[nodiscard]] std::shared_ptr<Handle> find(std::string_view name);
  Engine::Added add(MatrixInput matrix, const HandleOptions& options);
  void release(std::string_view name) const { engine().release(name, identity_.name); }
  [[nodiscard]] Error current_error() const { return traffic_.current_error(method_); }

  /// A time in which it is not idle, and its client may not be silent for long.
  class Work {
   public:
    explicit Work(Caller& caller);
    ~Work();
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;

   private:
    Caller& caller_;
  };

  /// One request, counted and timed. Making it throws TOO_MANY_REQUESTS or UNAVAILABLE.
  class Request {
   public:
    explicit Request(Caller& caller);
    ~Request();
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

   private:
    Caller& caller_;
    Clock::time_point start_;
    Work work_{caller_};
  };

  /// A wait for the client to send or to read, on any thread, and one at a time.
  class Transfer {
   public:
    explicit Transfer(Caller& caller);
    ~Transfer();
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

   private:
    Caller& caller_;
  };

 private:
  friend class Traffic;
  static constexpr Clock::time_point working = Clock::time_point::max();

  Traffic& traffic_;
  Identity identity_;
  std::string_view method_;
  Line line_;
  Traffic::Client& client_;
  ChargeTo payer_;
  MethodMetrics* metrics_;
  std::list<Caller*>::iterator place_;

  std::atomic<bool> is_in_request_ = false;
  std::atomic<Clock::time_point> silent_since_ = Clock::now();
  bool is_hung_up_ = false;  ///< Guarded by the traffic's mutex.
  Clock::duration transfer_time_{};
  std::vector<const Handle*> used_;  ///< By this request.
};

}  // namespace rpc
}  // namespace sktune
