#include "client/cpp/messages.h"
#include "client/cpp/remote_matrix.h"
#include "sktune/handle.h"

namespace sktune::client {

LuFactors Lu::factors(const CallOptions& call) const {
  const Deadline deadline(call);
  LuFactors factors;
  matrix()->with_session(deadline, [&](const Session& session) {
    const Target& target = session.target();
    v1::GetFactorsRequest request;
    request.set_handle(target.handle);
    Call fetching(*target.connection, "GetFactors", target.routing_key, deadline);
    fetching.request(request);
    fetching.end_requests();
    const auto reply = fetching.next_reply<v1::GetFactorsReply>();
    const auto read = [&](auto& items, std::int64_t count) {
      items.resize(count);
      fetching.read_bytes(std::as_writable_bytes(std::span(items)));
    };
    const auto read_factor = [&](LuFactors::Csr& factor, std::int64_t entries) {
      read(factor.row_offsets, summary().rows + 1);
      read(factor.column_indices, entries);
      read(factor.values, entries);
    };
    read(factors.row_order, summary().rows);
    read(factors.column_order, summary().rows);
    read_factor(factors.lower, reply.lower_entries());
    read_factor(factors.upper, reply.upper_entries());
  });
  return factors;
}

}  // namespace sktune::client
