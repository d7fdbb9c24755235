// The methods of `sktune.v1.Sktune`. Each reads its requests, asks the engine and writes replies.
#pragma once

#include <span>
#include <string_view>

#include "proto/stream.h"
#include "server/engine/engine.h"

namespace sktune::rpc {

class SharedServer;

/// One call, on its own thread. It fails by throwing.
class Call : public wire::Stream {
 public:
  [[nodiscard]] virtual bool is_cancelled() const = 0;
};

struct Backend {
  Engine& engine;
  SharedServer& shared;
};

struct Method {
  std::string_view name;
  void (*serve)(const Backend&, Call&);
};

std::span<const Method> methods();

}  // namespace sktune::rpc
