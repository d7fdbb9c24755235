// Any calls give replies or refusals, and never an internal error.
//
// The input is calls: a byte for the method, a byte for the count of messages, and each message
// after two bytes for its length. 32 times the letter h stands for the latest handle.
#include <fuzzer/FuzzedDataProvider.h>
#include <google/protobuf/stubs/logging.h>
#include <grpcpp/support/byte_buffer.h>
#include <spdlog/spdlog.h>

#include <deque>

#include "kernels/stopwatch.h"
#include "server/rpc/service.h"
#include "server/rpc/shared_server.h"
#include "server/rpc/stripe_table.h"
#include "tests/support/scratch_folder.h"

namespace sktune::rpc {
namespace {

class ScriptedCall final : public Call {
 public:
  ScriptedCall(FuzzedDataProvider& input, const std::string& handle) {
    const auto next = [&] { return static_cast<std::uint8_t>(input.ConsumeBytesAsString(1)[0]); };
    for (int count = next(); count > 0 && input.remaining_bytes() > 0; --count) {
      const int low = next();
      std::string message = input.ConsumeBytesAsString(low + (256 * next()));
      const std::size_t place = message.find(std::string(handle.size(), 'h'));
      if (place != message.npos) message.replace(place, handle.size(), handle);
      requests_.push_back(std::move(message));
    }
  }

  /// Tuning and iterations may rightly take long.
  [[nodiscard]] bool is_cancelled() const override { return stopwatch_.seconds() > 0.02; }

  std::string reply;

 private:
  bool receive(grpc::ByteBuffer& message) override {
    if (requests_.empty()) return false;
    const grpc::Slice slice(requests_.front());
    message = grpc::ByteBuffer(&slice, 1);
    requests_.pop_front();
    return true;
  }
  void send(const grpc::ByteBuffer& message) override {
    grpc::Slice slice;
    std::ignore = message.DumpToSingleSlice(&slice);
    reply.assign(slice.begin(), slice.end());
  }

  std::deque<std::string> requests_;
  Stopwatch stopwatch_;
};

struct Target {
  Target() {
    spdlog::set_level(spdlog::level::err);
    google::protobuf::SetLogHandler(nullptr);
  }

  void call(FuzzedDataProvider& input, std::vector<std::string>& handles) {
    const auto choice = static_cast<std::uint8_t>(input.ConsumeBytesAsString(1)[0]);
    const Method& method = methods()[choice % methods().size()];
    ScriptedCall call(input, handles.back());
    Caller caller(traffic, {"local", true}, method.name,
                  {[&] { return call.is_cancelled(); }, [] {}});
    try {
      serve(method, {caller, shared, stripes}, call);
      v1::UploadReply upload;
      if (method.name == "Upload" && upload.ParseFromString(call.reply)) {
        handles.push_back(upload.handle());
      }
    } catch (...) {
      if (caller.current_error().code() == Code::internal) throw;
    }
  }

  testing::ScratchFolder folder;
  Engine engine{{.database = folder.path() / "plans.db",
                 .device = "cpu",
                 .threads = 1,
                 .background_tuning = false,
                 .host_memory_bytes = 16 << 20}};
  Traffic traffic{engine, {}, 3600, nullptr};
  SharedServer shared{traffic, {}, false};
  StripeTable stripes;
};

}  // namespace
}  // namespace sktune::rpc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static sktune::rpc::Target target;
  FuzzedDataProvider input(bytes, size);
  std::vector<std::string> handles{std::string(32, 'h')};
  while (input.remaining_bytes() > 0) target.call(input, handles);
  for (const std::string& handle : handles) target.engine.release(handle, "local");
  return 0;
}
