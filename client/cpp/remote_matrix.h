// A matrix that stays in a server: it is sent again, with its latest values, whenever it is lost.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "client/cpp/matrix_copy.h"
#include "client/cpp/session.h"

namespace sktune::client {

/// Thread-safe.
class RemoteMatrix {
 public:
  /// `request` has all but the matrix.
  RemoteMatrix(std::shared_ptr<Connection> connection, v1::UploadRequest request,
               const MatrixView& matrix, bool keep_copy, const Deadline& deadline);

  [[nodiscard]] const MatrixSummary& summary() const { return summary_; }

  /// Runs `body`, which must be safe to repeat, until it has met a server that has the matrix.
  void with_session(const Deadline& deadline, const std::function<void(Session&)>& body);

  void update_values(const Values& values, const Deadline& deadline);
  /// The same, by a request of the caller's that carries them.
  void update_values(const Values& values, const Deadline& deadline,
                     const std::function<void(Session&)>& send);
  void update_values(const MatrixView& matrix, const Deadline& deadline);

 private:
  using Change = std::unique_lock<std::recursive_timed_mutex>;

  v1::UploadReply upload(const MatrixView& matrix, const Deadline& deadline) const;
  std::shared_ptr<Session> open_session(const v1::UploadReply& upload) const;
  std::shared_ptr<Session> current_session();
  std::shared_ptr<Session> fresh_session(const Deadline& deadline);
  Change begin_change(const Deadline& deadline);
  void update(const Deadline& deadline, const std::function<void(Session&)>& send,
              const std::function<void()>& remember);

  const std::shared_ptr<Connection> connection_;
  const v1::UploadRequest request_;
  const std::string routing_key_;
  const bool keeps_copy_;
  MatrixSummary summary_;

  /// Held through an update or a new upload, so that the copies and the server stay in step.
  std::recursive_timed_mutex change_mutex_;
  std::optional<MatrixCopy> copy_;
  std::optional<MatrixCopy> newer_values_;  ///< If the last update came as a matrix.

  std::mutex session_mutex_;
  std::shared_ptr<Session> session_;
};

}  // namespace sktune::client
