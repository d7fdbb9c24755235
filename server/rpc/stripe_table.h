// The `Stripe` calls that are open, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "proto/stream.h"
#include "server/rpc/traffic.h"
#include "sktune/v1/sktune.pb.h"

namespace sktune::rpc {

/// Thread-safe.
class StripeTable {
 public:
  /// Names the call to its client, and works on it until it ends.
  void serve(Caller& caller, wire::Stream& stream);

  /// Some of the caller's own. Throws UNKNOWN_STRIPE.
  [[nodiscard]] wire::Stripes find(const Caller& caller,
                                   const google::protobuf::RepeatedPtrField<std::string>& names);

 private:
  std::mutex mutex_;
  /// By owner and name.
  std::map<std::pair<std::string, std::string>, std::weak_ptr<wire::Stripe>> open_;
};

}  // namespace sktune::rpc
