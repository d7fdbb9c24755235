#include "proto/stripe.h"

#include <chrono>
#include <exception>
#include <string>
#include <utility>

#include "sktune/error.h"

namespace sktune::wire {
namespace {

std::exception_ptr loss(const std::string& cause) {
  return std::make_exception_ptr(Error(Code::unavailable, "UNAVAILABLE",
                                       "one of the call's connections has failed: " + cause));
}

}  // namespace

void Stripe::serve(const std::function<void(const Job&)>& run,
                   const std::function<bool()>& is_abandoned) {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  while (job_ || cancel_) {
    if (!job_) {
      if (!is_abandoned) {
        changed_.wait(lock);
      } else if (changed_.wait_for(lock, 200ms) == std::cv_status::timeout && is_abandoned()) {
        cancel_ = nullptr;
      }
      continue;
    }
    lock.unlock();
    std::exception_ptr failure;
    try {
      run(job_);
    } catch (const std::exception& error) {
      failure = loss(error.what());
    }
    lock.lock();
    job_ = nullptr;
    if (failure) cancel_ = nullptr;
    failure ? outcome_.set_exception(failure) : outcome_.set_value();
    changed_.notify_all();
  }
}

std::future<void> Stripe::start(Job job) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !job_; });
  outcome_ = {};
  if (cancel_) {
    job_ = std::move(job);
    changed_.notify_all();
  } else {
    outcome_.set_exception(loss("it was closed"));
  }
  return outcome_.get_future();
}

void Stripe::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !job_; });
}

void Stripe::close() {
  const std::scoped_lock lock(mutex_);
  if (cancel_) std::exchange(cancel_, nullptr)();
  changed_.notify_all();
}

}  // namespace sktune::wire
