#include "sktune/client.h"

#include "client/cpp/connection.h"
#include "client/cpp/messages.h"
#include "client/cpp/remote_matrix.h"
#include "client/cpp/stacked_factors.h"

namespace sktune::client {
namespace {

/// These calls concern no pattern.
const std::string no_routing_key;

}  // namespace

Client::Client(const ClientOptions& options) : connection_(std::make_shared<Connection>(options)) {}

Triangular Client::triangular(const MatrixView& matrix, const TriangularOptions& options,
                              const CallOptions& call) const {
  return Triangular(std::make_shared<RemoteMatrix>(connection_, encode(options), matrix,
                                                   options.keep_copy, Deadline(call)));
}

Lu Client::lu(const MatrixView& matrix, const LuOptions& options, const CallOptions& call) const {
  return Lu(std::make_shared<RemoteMatrix>(connection_, encode(options), matrix, options.keep_copy,
                                           Deadline(call)));
}

Tridiagonal Client::tridiagonal(Values diagonals, const TridiagonalOptions& options,
                                const CallOptions& call) const {
  const std::int64_t rows = describe(diagonals).length() / 3;
  return tridiagonal({.rows = rows, .columns = rows, .values = diagonals}, options, call);
}

Tridiagonal Client::tridiagonal(const MatrixView& matrix, const TridiagonalOptions& options,
                                const CallOptions& call) const {
  return Tridiagonal(std::make_shared<RemoteMatrix>(connection_, encode(options), matrix,
                                                    options.keep_copy, Deadline(call)));
}

Graph Client::graph(const MatrixView& matrix, const GraphOptions& options,
                    const CallOptions& call) const {
  MatrixView pattern = matrix;
  pattern.values.reset();
  return Graph(std::make_shared<RemoteMatrix>(connection_, encode(options), pattern,
                                              options.keep_copy, Deadline(call)));
}

Matrix Client::matrix(const MatrixView& matrix, const MatrixOptions& options,
                      const CallOptions& call) const {
  return Matrix(std::make_shared<RemoteMatrix>(connection_, encode(options), matrix,
                                               options.keep_copy, Deadline(call)));
}

Preconditioner Client::preconditioner(const MatrixView& matrix, PreconditionerKind kind,
                                      const PreconditionerOptions& options,
                                      const CallOptions& call) const {
  return Preconditioner(std::make_shared<RemoteMatrix>(
      connection_, encode(options, static_cast<v1::PreconditionerKind>(kind)), matrix,
      options.keep_copy, Deadline(call)));
}

Preconditioner Client::preconditioner(const Factors& factors, const PreconditionerOptions& options,
                                      const CallOptions& call) const {
  return Preconditioner(std::make_shared<RemoteMatrix>(
      connection_, encode(options, v1::PRECONDITIONER_KIND_FACTORS), StackedFactors(factors).view(),
      options.keep_copy, Deadline(call)));
}

std::vector<TuningRecord> Client::list_plans(std::string_view fingerprint_prefix, Profiles profiles,
                                             const CallOptions& call) const {
  const Deadline deadline(call);
  v1::ListPlansRequest request;
  request.set_fingerprint_prefix(std::string(fingerprint_prefix));
  request.set_with_profiles(profiles == Profiles::include);
  return connection_->retrying(deadline, [&] {
    Call listing(*connection_, "ListPlans", no_routing_key, deadline);
    listing.request(request);
    listing.end_requests();
    std::vector<TuningRecord> records;
    for (v1::TuningRecord record; listing.read(record);) records.push_back(wire::decode(record));
    return records;
  });
}

// Not retried: a second attempt would miscount, and remove plans that were stored in between.
std::int64_t Client::forget_plans(std::string_view fingerprint_prefix, const CallOptions& call) {
  v1::ForgetPlansRequest request;
  request.set_fingerprint_prefix(std::string(fingerprint_prefix));
  request.set_all(fingerprint_prefix.empty());
  const Deadline deadline(call);
  connection_->reconnect(deadline);
  Call forgetting(*connection_, "ForgetPlans", no_routing_key, deadline);
  forgetting.request(request);
  return forgetting.reply<v1::ForgetPlansReply>().count();
}

void Client::import_plans(std::span<const TuningRecord> records, const CallOptions& call) {
  const Deadline deadline(call);
  connection_->retrying(deadline, [&] {
    Call importing(*connection_, "ImportPlans", no_routing_key, deadline);
    for (const TuningRecord& record : records) importing.request(wire::encode(record));
    importing.reply<v1::ImportPlansReply>();
  });
}

Hardware Client::hardware(const CallOptions& call) const {
  const Deadline deadline(call);
  return connection_->retrying(deadline, [&] {
    Call listing(*connection_, "ListDevices", no_routing_key, deadline);
    listing.request(v1::ListDevicesRequest());
    return decode(listing.reply<v1::ListDevicesReply>());
  });
}

}  // namespace sktune::client
