// The methods of `sktune.v1.Sktune`. Each reads its requests, asks the engine and writes replies.
#pragma once

#include <span>
#include <string_view>

#include "proto/stream.h"
#include "server/rpc/traffic.h"

namespace sktune::rpc {

class SharedServer;
class StripeTable;

/// One call, on its own thread. It fails by throwing.
class Call : public wire::Stream {
 public:
  [[nodiscard]] virtual bool is_cancelled() const = 0;
};

struct Backend {
  Caller& caller;
  SharedServer& shared;
  StripeTable& stripes;
};

struct Method {
  enum class Kind : std::uint8_t { one_request, many_requests, administrative };

  std::string_view name;
  void (*serve)(const Backend&, Call&);
  Kind kind = Kind::one_request;
};

std::span<const Method> methods();

/// Throws PERMISSION_DENIED, or whatever the method does.
void serve(const Method& method, const Backend& backend, Call& call);

}  // namespace sktune::rpc
