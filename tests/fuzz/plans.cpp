// Any plan is refused on import, or left unused, or gives the right answer.
//
// The input is a byte that chooses the operation, and then the payload to store under its key.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "server/engine/engine.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

constexpr int rows = 24;

/// A band with a wrap-around, so that LU has fill and the triangle has levels of several rows.
MatrixInput matrix() {
  Buffer<std::int32_t> outer;
  Buffer<std::int32_t> inner;
  Buffer<double> values;
  for (int row = 0; row < rows; ++row) {
    for (const int offset : {0, 3, rows - 4}) {
      outer.push_back(row);
      inner.push_back((row + offset) % rows);
      values.push_back(offset == 0 ? 4 + row : -1);
    }
  }
  return {Format::coo, rows, rows, outer, inner, values};
}

const std::array<HandleOptions, 3> operations{
    TriangleOptions{.part = Part::lower, .take_triangle = true}, GeneralOptions(), LuOptions()};

struct Target {
  /// Each plan of each operation's race becomes a seed in the folder.
  explicit Target(const std::filesystem::path& corpus) {
    spdlog::set_level(spdlog::level::err);
    int seeds = 0;
    for (const HandleOptions& options : operations) {
      const PlanKey key = add(options)->tune({.use = {}, .effort = Effort::quick}, {}).key;
      const auto stored = engine.stored_plans(key.fingerprint, Detail::summary);
      const auto& record =
          records.emplace_back(*std::ranges::find(stored, key, &TuningRecord::key));
      for (const RaceResult& result : record.race) {
        std::ofstream(corpus / std::to_string(seeds++))
            << static_cast<char>(records.size() - 1)
            << to_bytes({result.plan, split_payload(record.payload).attachment});
      }
    }
  }

  std::shared_ptr<Handle> add(const HandleOptions& options) {
    const auto [name, handle] = engine.add(matrix(), options, "");
    engine.release(name);
    return handle;
  }

  void run(std::size_t operation, std::string_view payload) {
    TuningRecord record = records.at(operation);
    record.payload = payload;
    try {
      engine.import_plans({&record, 1});
    } catch (const Error& error) {
      if (error.reason() == "BAD_PLAN") return;
      throw;
    }
    std::array<double, rows> b{};
    std::array<double, rows> x{};
    std::iota(b.begin(), b.end(), 1);
    add(operations.at(operation))
        ->run({.use = {},
               .b = std::as_bytes(std::span(b)),
               .x = std::as_writable_bytes(std::span(x)),
               .verify = true});
  }

  testing::ScratchFolder folder;
  Engine engine{{folder.path() / "plans.db", "cpu", 2, false}};
  std::vector<TuningRecord> records;
};

Target* target = nullptr;

}  // namespace
}  // namespace sktune

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  static sktune::Target only(*count > 1 ? (*words)[1] : ".");
  sktune::target = &only;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size == 0) return 0;
  sktune::target->run(bytes[0] % sktune::operations.size(),
                      {reinterpret_cast<const char*>(bytes) + 1, size - 1});
  return 0;
}
