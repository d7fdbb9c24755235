#include "server/rpc/shared_session.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <map>

#include "server/rpc/replies.h"
#include "server/rpc/requests.h"
#include "server/rpc/task.h"

namespace sktune::rpc {
namespace {

/// The size of a file that can be touched anywhere without a SIGBUS, whatever its owner does next.
std::size_t safe_size(const wire::Descriptor& file) {
  const int seals = fcntl(file.number(), F_GET_SEALS);
  struct statfs system{};
  struct stat status{};
  // A memfd of huge pages is no tmpfs file, and a hole punched in it may be impossible to refill.
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstatfs(file.number(), &system) != 0 ||
      system.f_type != TMPFS_MAGIC || fstat(file.number(), &status) != 0) {
    refuse("BAD_REGION", "a region must be a memfd that is sealed against shrinking");
  }
  // Otherwise a client could have the server allocate any amount, at no cost to itself.
  if (status.st_size == 0 || status.st_blocks * 512 < status.st_size) {
    refuse("BAD_REGION", "a region's memory must be allocated before it is attached");
  }
  return status.st_size;
}

struct Region {
  Region(Engine& engine, const wire::Descriptor& file)
      : mapping(file, safe_size(file)), pin(engine.pin(mapping.bytes())) {}

  wire::Mapping mapping;
  std::shared_ptr<void> pin;
};

class Session {
 public:
  Session(Caller& caller, const std::string& handle, const wire::PacketSocket& socket)
      : caller_(caller), handle_(handle), socket_(socket) {}

  v1::SolveReply answer(const v1::SharedRequest& request, const wire::Descriptor& file) {
    if (request.has_solve()) return solve(request.solve());
    if (request.has_attach()) {
      attach(request.attach(), file);
    } else if (request.has_detach()) {
      regions_.erase(request.detach());
    } else if (request.has_update_values()) {
      caller_.find(handle_)->update_values(copy_values(request.update_values()));
    } else {
      refuse("BAD_MESSAGE", "the request has no action");
    }
    return {};
  }

 private:
  void attach(std::uint64_t number, const wire::Descriptor& file) {
    if (regions_.size() >= max_shared_regions) {
      throw Error(Code::resource_exhausted, "TOO_MANY_REGIONS",
                  fmt::format("a connection may have {} regions", max_shared_regions));
    }
    if (!regions_.try_emplace(number, caller_.engine(), file).second) {
      refuse("BAD_REGION", fmt::format("region {} is attached already", number));
    }
  }

  std::span<std::byte> locate(const v1::SharedArray& array, std::size_t element_bytes) const {
    const auto region = regions_.find(array.region());
    if (region == regions_.end()) {
      refuse("BAD_REGION", fmt::format("region {} is not attached", array.region()));
    }
    const std::span<std::byte> bytes = region->second.mapping.bytes();
    const std::uint64_t offset = array.offset_bytes();
    const auto length = static_cast<std::uint64_t>(array.length());
    if (offset % element_bytes != 0 || offset > bytes.size() ||
        length > (bytes.size() - offset) / element_bytes) {
      refuse("BAD_OFFSET",
             fmt::format("{} elements at byte {} are misaligned or outside a region of {} bytes",
                         array.length(), offset, bytes.size()));
    }
    return bytes.subspan(offset, length * element_bytes);
  }

  v1::SolveReply solve(const v1::SharedSolve& request) const {
    const auto handle = caller_.find(handle_);
    const MatrixSummary& matrix = handle->summary();
    RunRequest run = decode_run(request);
    const auto vector = [&](const v1::SharedArray& array, std::int64_t rows) {
      vector_bytes(matrix, rows, run.use, array.type(), array.length());
      return locate(array, matrix.element_bytes());
    };
    const auto input = [&](const v1::SharedArray& array, std::int64_t rows, const char* name) {
      const auto bytes = vector(array, rows);
      if (array.region() == request.x().region() && bytes.begin() < run.x.end() &&
          run.x.begin() < bytes.end()) {
        refuse("BAD_OFFSET", fmt::format("{} and x overlap", name));
      }
      return bytes;
    };
    run.x = vector(request.x(), matrix.output_rows(run.use));
    run.b = input(request.b(), matrix.input_rows(run.use), "b");
    if (request.has_initial()) {
      run.initial = input(request.initial(), matrix.output_rows(run.use), "initial");
    }
    ValueArray values;
    if (request.has_values()) run.values = &(values = copy_values(request.values()));
    return run_task(caller_, *handle, run, request.task(), [&](const v1::SolveReply& progress) {
      const Caller::Transfer transfer(caller_);
      if (!socket_.send(progress)) throw Error(Code::cancelled, "CANCELLED", "the client has gone");
    });
  }

  /// The engine checks the copy, which the client can't change afterwards.
  ValueArray copy_values(const v1::SharedArray& array) const {
    const auto copy = [&]<class Real>(Real) -> ValueArray {
      const auto bytes = locate(array, sizeof(Real));
      Buffer<Real> values(array.length());
      std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
      return values;
    };
    if (array.type() == v1::ELEMENT_TYPE_F32) return copy(float{});
    if (array.type() == v1::ELEMENT_TYPE_F64) return copy(double{});
    refuse("BAD_TYPE", "values must be reals");
  }

  Caller& caller_;
  const std::string& handle_;
  const wire::PacketSocket& socket_;
  std::map<std::uint64_t, Region> regions_;
};

}  // namespace

void serve_shared(Caller& caller, const std::string& handle, const wire::PacketSocket& socket) {
  Session session(caller, handle, socket);
  v1::SharedRequest request;
  for (wire::Descriptor file; socket.receive(request, &file);) {
    v1::SolveReply reply;
    try {
      const Caller::Request admission(caller);
      reply = session.answer(request, std::exchange(file, wire::Descriptor()));
    } catch (...) {
      reply = current_failure(caller);
    }
    if (!socket.send(reply)) return;
  }
}

}  // namespace sktune::rpc
