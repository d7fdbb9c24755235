#include "client/cpp/remote_matrix.h"

#include <future>

#include "client/cpp/messages.h"
#include "client/cpp/stripes.h"

namespace sktune::client {
namespace {

/// A server that loses a matrix this often in one call is not going to keep it.
constexpr int max_losses = 3;

template <class Reply, class Request>
Reply send_matrix(Connection& connection, std::string_view method, const std::string& routing_key,
                  Request request, const MatrixView& matrix, const Deadline& deadline) {
  *request.mutable_matrix() = describe(matrix);
  return send_arrays<Reply>(connection, method, routing_key, std::move(request),
                            {bytes_of(matrix.outer), bytes_of(matrix.inner),
                             matrix.values ? bytes_of(*matrix.values) : wire::Bytes()},
                            deadline);
}

void send_values(const Target& target, const MatrixView& matrix, const Deadline& deadline) {
  v1::UpdateValuesRequest request;
  request.set_handle(target.handle);
  send_matrix<v1::UpdateValuesReply>(*target.connection, "UpdateValues", target.routing_key,
                                     request, matrix, deadline);
}

bool leaves_outcome_unknown(const Error& error) {
  return error.code() == Code::unavailable || error.code() == Code::deadline_exceeded ||
         error.code() == Code::cancelled;
}

}  // namespace

RemoteMatrix::RemoteMatrix(std::shared_ptr<Connection> connection, v1::UploadRequest request,
                           const MatrixView& matrix, bool keep_copy, const Deadline& deadline)
    : connection_(std::move(connection)),
      request_(std::move(request)),
      routing_key_(routing_key(matrix)),
      keeps_copy_(keep_copy) {
  std::future<void> copying;  // While the matrix is sent and analysed.
  if (keeps_copy_) copying = std::async(std::launch::async, [&] { copy_.emplace(matrix); });
  const auto reply = connection_->retrying(deadline, [&] { return upload(matrix, deadline); });
  session_ = open_session(reply);
  summary_ = decode(reply, request_.precision());
  if (keeps_copy_) copying.get();
}

v1::UploadReply RemoteMatrix::upload(const MatrixView& matrix, const Deadline& deadline) const {
  return send_matrix<v1::UploadReply>(*connection_, "Upload", routing_key_, request_, matrix,
                                      deadline);
}

std::shared_ptr<Session> RemoteMatrix::open_session(const v1::UploadReply& upload) const {
  return std::make_shared<Session>(Target{connection_, routing_key_, upload.handle()});
}

std::shared_ptr<Session> RemoteMatrix::current_session() {
  const std::scoped_lock lock(session_mutex_);
  return session_;
}

RemoteMatrix::Change RemoteMatrix::begin_change(const Deadline& deadline) {
  Change change(change_mutex_, std::defer_lock);
  deadline.wait([&](Clock::time_point time) { return change.try_lock_until(time); });
  return change;
}

std::shared_ptr<Session> RemoteMatrix::fresh_session(const Deadline& deadline) {
  if (auto session = current_session(); !session->is_stale) return session;
  const Change change = begin_change(deadline);
  std::shared_ptr<Session> previous = current_session();
  if (!previous->is_stale) return previous;  // Another thread has sent it meanwhile.

  auto session = open_session(upload(copy_->view(), deadline));
  if (newer_values_) send_values(session->target(), newer_values_->view(), deadline);
  const std::scoped_lock lock(session_mutex_);
  return session_ = std::move(session);
}

void RemoteMatrix::with_session(const Deadline& deadline,
                                const std::function<void(Session&)>& body) {
  int losses = 0;
  connection_->retrying(deadline, [&] {
    while (true) {
      std::shared_ptr<Session> session;
      try {
        session = fresh_session(deadline);
        return body(*session);
      } catch (const Error& error) {
        if (error.reason() != "UNKNOWN_HANDLE" || !keeps_copy_ || ++losses > max_losses) throw;
        if (session) session->is_stale = true;
      }
    }
  });
}

void RemoteMatrix::update(const Deadline& deadline, const std::function<void(Session&)>& send,
                          const std::function<void()>& remember) {
  const Change change = begin_change(deadline);
  with_session(deadline, [&](Session& session) {
    try {
      send(session);
    } catch (const Error& error) {
      // The update may yet land. Starting over from the copy makes sure that it changed nothing.
      if (keeps_copy_ && leaves_outcome_unknown(error)) session.is_stale = true;
      throw;
    }
  });
  if (keeps_copy_) remember();
}

void RemoteMatrix::update_values(const Values& values, const Deadline& deadline) {
  update_values(values, deadline, [&](Session& session) {
    session.on_lane(deadline, [&](Lane& lane) { return lane.update_values(values, deadline); });
  });
}

void RemoteMatrix::update_values(const Values& values, const Deadline& deadline,
                                 const std::function<void(Session&)>& send) {
  update(deadline, send, [&] {
    copy_->set_values(values);
    newer_values_.reset();
  });
}

void RemoteMatrix::update_values(const MatrixView& matrix, const Deadline& deadline) {
  const auto send = [&](Session& session) { send_values(session.target(), matrix, deadline); };
  update(deadline, send, [&] { newer_values_.emplace(matrix); });
}

}  // namespace sktune::client
