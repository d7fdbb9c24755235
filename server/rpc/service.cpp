#include "server/rpc/service.h"

#include <array>
#include <chrono>
#include <future>
#include <mutex>
#include <vector>

#include "proto/records.h"
#include "proto/transport.h"
#include "server/engine/budget.h"
#include "server/rpc/replies.h"
#include "server/rpc/requests.h"
#include "server/rpc/shared_server.h"
#include "server/rpc/solve_stream.h"
#include "server/rpc/stripe_table.h"

namespace sktune::rpc {
namespace {

/// A client that went away ends its stream just as one that has finished does.
void stop_if_cancelled(const Call& call) {
  if (call.is_cancelled()) throw Error(Code::cancelled, "CANCELLED", "the call was cancelled");
}

/// Before any of it is read.
void check_declared_size(const v1::Matrix& matrix, const Budget& account) {
  double bytes = 0;
  for (const v1::Array* array : {&matrix.outer(), &matrix.inner(), &matrix.values()}) {
    if (array->length() > max_entries) return;  // It has a refusal of its own.
    const bool is_wide =
        array->type() == v1::ELEMENT_TYPE_I64 || array->type() == v1::ELEMENT_TYPE_F64;
    bytes += static_cast<double>(array->length()) * (is_wide ? 8 : 4);
  }
  account.check(host_memory, bytes);
}

void upload(const Backend& backend, Call& call) {
  Caller& caller = backend.caller;
  const auto request = read_request<v1::UploadRequest>(call);
  call.use_stripes(backend.stripes.find(backend.caller, request.stripes()));
  const HandleOptions options = decode_options(request);
  check_declared_size(request.matrix(), caller.account());
  MatrixInput matrix = read_pattern(request.matrix(), call);
  // The values of a large matrix arrive while its pattern is analysed.
  const bool is_large = size_of(matrix.inner) > (1 << 16);
  auto values = std::async(is_large ? std::launch::async : std::launch::deferred, [&] {
    const ChargeTo payer(&caller.account());
    std::optional<ValueArray> read;
    if (request.matrix().has_values()) read = read_values(request.matrix().values(), call);
    read_end<v1::UploadRequest>(call);
    return read;
  });
  if (!starts_from_pattern(options)) matrix.values = values.get();
  const auto [name, handle] = caller.add(std::move(matrix), options);
  try {
    auto late = values.valid() ? values.get() : std::nullopt;
    if (late) handle->update_values(*std::move(late));
    stop_if_cancelled(call);
    call.write(encode(name, handle->summary()));
  } catch (...) {
    caller.release(name);  // No one else knows its name.
    throw;
  }
}

void update_values(const Backend& backend, Call& call) {
  const auto request = read_request<v1::UpdateValuesRequest>(call);
  call.use_stripes(backend.stripes.find(backend.caller, request.stripes()));
  const auto handle = backend.caller.find(request.handle());
  const auto apply = [&](auto source) {
    read_end<v1::UpdateValuesRequest>(call);
    stop_if_cancelled(call);
    handle->update_values(std::move(source));
  };
  if (request.has_matrix()) {
    check_declared_size(request.matrix(), backend.caller.account());
    apply(read_matrix(request.matrix(), call));
  } else {
    apply(read_values(request.values(), call));
  }
  call.write(v1::UpdateValuesReply());
}

void solve(const Backend& backend, Call& call) {
  serve_solves(backend.caller, backend.stripes, call);
}

void stripe(const Backend& backend, Call& call) {
  backend.stripes.serve(backend.caller, call);
}

/// The tuner only leaves its progress here. Were it to write, a slow client would hold up the
/// engine.
void tune(const Backend& backend, Call& call) {
  const auto request = read_request<v1::TuneRequest>(call);
  const auto handle = backend.caller.find(request.handle());
  std::mutex mutex;
  std::optional<Progress> latest;
  auto tuning = std::async(std::launch::async, [&, asked = decode(request)] {
    const ChargeTo payer(&backend.caller.account());
    return handle->tune(asked, [&](const Progress& progress) {
      stop_if_cancelled(call);
      const std::scoped_lock lock(mutex);
      latest = progress;
    });
  });

  v1::TuneReply reply;
  for (bool done = false; !done;) {
    done = tuning.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    std::unique_lock lock(mutex);
    const auto progress = std::exchange(latest, std::nullopt);
    lock.unlock();
    if (!progress) continue;
    reply.mutable_progress()->set_phase(progress->phase);
    reply.mutable_progress()->set_fraction(progress->fraction);
    call.write(reply);
  }
  *reply.mutable_report() = encode(tuning.get());
  call.write(reply);
}

void get_plan(const Backend& backend, Call& call) {
  const auto request = read_request<v1::GetPlanRequest>(call);
  PlanReport report = backend.caller.find(request.handle())->report(decode(request.use()));
  if (request.omit_profile() && report.record) report.record->profile.clear();
  call.write(encode(report));
}

void get_factors(const Backend& backend, Call& call) {
  const auto handle = backend.caller.find(read_request<v1::GetFactorsRequest>(call).handle());
  const auto factors = std::make_shared<const LuFactors>(handle->factors());
  const auto& [row_order, column_order, lower, upper] = *factors;
  v1::GetFactorsReply reply;
  reply.set_lower_entries(lower.row_offsets.back());
  reply.set_upper_entries(upper.row_offsets.back());
  const auto bytes = [](const auto& items) { return std::as_bytes(std::span(items)); };
  call.write(reply,
             {bytes(row_order), bytes(column_order), bytes(lower.row_offsets),
              bytes(lower.column_indices), bytes(lower.values), bytes(upper.row_offsets),
              bytes(upper.column_indices), bytes(upper.values)},
             factors);
}

void release(const Backend& backend, Call& call) {
  backend.caller.release(read_request<v1::ReleaseRequest>(call).handle());
  call.write(v1::ReleaseReply());
}

void share_memory(const Backend& backend, Call& call) {
  const auto request = read_request<v1::ShareMemoryRequest>(call);
  call.write(backend.shared.invite(backend.caller, request.handle()));
}

void list_plans(const Backend& backend, Call& call) {
  const auto request = read_request<v1::ListPlansRequest>(call);
  const std::string prefix = decode_fingerprint_prefix(request.fingerprint_prefix());
  const Detail detail = request.with_profiles() ? Detail::with_profile : Detail::summary;
  for (TuningRecord& record : backend.caller.engine().stored_plans(prefix, detail)) {
    // The pivots of millions of rows would not fit a message, and would end the whole listing.
    if (record.payload.size() > wire::max_message_bytes / 2) {
      record.payload.resize(split_payload(record.payload).text.size());
    }
    call.write(wire::encode(record));
  }
}

void forget_plans(const Backend& backend, Call& call) {
  const auto request = read_request<v1::ForgetPlansRequest>(call);
  if (request.all() != request.fingerprint_prefix().empty()) {
    refuse("BAD_OPTION", "give either `fingerprint_prefix` or `all`");
  }
  v1::ForgetPlansReply reply;
  reply.set_count(backend.caller.engine().forget_plans(
      decode_fingerprint_prefix(request.fingerprint_prefix())));
  call.write(reply);
}

void import_plans(const Backend& backend, Call& call) {
  constexpr std::size_t max_import_bytes = 1 << 30;
  std::vector<TuningRecord> records;
  std::size_t bytes = 0;
  for (v1::TuningRecord record; call.read(record);) {
    bytes += sizeof(TuningRecord) + record.profile_size() * sizeof(LevelTime) +
             record.race_size() * sizeof(RaceResult) + record.ByteSizeLong();
    if (bytes > max_import_bytes) {
      throw Error(Code::resource_exhausted, "TOO_LARGE", "one import may hold 1 GiB of plans");
    }
    records.push_back(wire::decode(record));
  }
  stop_if_cancelled(call);
  backend.caller.engine().import_plans(records);
  v1::ImportPlansReply reply;
  reply.set_count(std::ssize(records));
  call.write(reply);
}

void list_devices(const Backend& backend, Call& call) {
  read_request<v1::ListDevicesRequest>(call);
  call.write(describe_hardware(backend.caller.engine()));
}

}  // namespace

std::span<const Method> methods() {
  using enum Method::Kind;
  static constexpr auto table = std::to_array<Method>({
      {"Upload", upload},
      {"UpdateValues", update_values},
      {"Solve", solve, many_requests},
      {"Tune", tune},
      {"GetPlan", get_plan},
      {"GetFactors", get_factors},
      {"Release", release},
      {"ShareMemory", share_memory},
      {"ListPlans", list_plans},
      {"ForgetPlans", forget_plans, administrative},
      {"ImportPlans", import_plans, administrative},
      {"ListDevices", list_devices},
      {"Stripe", stripe, many_requests},
  });
  return table;
}

void serve(const Method& method, const Backend& backend, Call& call) {
  if (method.kind == Method::Kind::administrative && !backend.caller.identity().is_administrator) {
    throw Error(Code::permission_denied, "PERMISSION_DENIED",
                "only an administrator may forget or import plans: see sktuned's --admin");
  }
  std::optional<Caller::Request> request;
  if (method.kind != Method::Kind::many_requests) request.emplace(backend.caller);
  method.serve(backend, call);
}

}  // namespace sktune::rpc
