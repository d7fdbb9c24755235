#include <fmt/format.h>

#include <array>
#include <iterator>
#include <numeric>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/matrices.h"
#include "client/cli/text.h"
#include "client/cli/vectors.h"
#include "matrix/io/output_file.h"

namespace sktune::cli {
namespace {

/// A vertex, its depth and its parent, as the file names them.
std::array<std::int64_t, 3> line_of(const GraphFile& names, std::span<const std::int32_t> tree,
                                    std::int32_t vertex) {
  const std::int32_t parent = tree[names.matrix.rows + vertex];
  return {names.id_of(vertex), tree[vertex], parent < 0 ? -1 : names.id_of(parent)};
}

void write_csv(const std::string& path, const GraphFile& names,
               std::span<const std::int32_t> tree) {
  std::string text = "vertex,depth,parent\n";
  for (std::int32_t vertex = 0; vertex < names.matrix.rows; ++vertex) {
    fmt::format_to(std::back_inserter(text), "{}\n", fmt::join(line_of(names, tree, vertex), ","));
  }
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void write_array(const std::string& path, const GraphFile& names,
                 std::span<const std::int32_t> tree) {
  const std::int64_t rows = names.matrix.rows;
  if (!names.ids.empty() && names.ids.back() > std::int64_t{1} << 53) {
    throw Error(Code::invalid_argument, "WRITE_FAILED",
                "ids past 2^53 keep their digits only in .csv");
  }
  Buffer<double> columns(3 * rows);
  for (std::int32_t vertex = 0; vertex < rows; ++vertex) {
    for (std::int64_t place = vertex; const std::int64_t number : line_of(names, tree, vertex)) {
      columns[place] = static_cast<double>(number);
      place += rows;
    }
  }
  write_vectors(path, {rows, 3, false, std::move(columns)});
}

/// A line for each run of one variant. A deep search shows only its first frontiers.
std::string describe_frontiers(const SearchReport& report) {
  constexpr std::int64_t most_shown = 12;
  std::string text;
  std::int64_t depth = 0;
  for (const auto& [variant, count] :
       std::span(report.variants).first(std::min(most_shown, std::ssize(report.variants)))) {
    const auto sizes = std::span(report.frontier_sizes).subspan(depth, std::min(count, most_shown));
    text += fmt::format("\n  from depth {}, {}: {}{}", depth, variant, fmt::join(sizes, " "),
                        count > most_shown ? " ..." : "");
    depth += count;
  }
  return depth < std::ssize(report.frontier_sizes) ? text + "\n  ..." : text;
}

}  // namespace

ExitStatus search(const Arguments& arguments, client::Client& client) {
  const auto search_and_report = [&](const std::string& file, Handles& handles) {
    const client::Graph& graph = handles.graph.value();
    const GraphFile& names = handles.names;
    const std::optional<std::int32_t> source = names.vertex_of(arguments.source);
    if (!source) {
      throw Error(Code::invalid_argument, "BAD_SOURCE",
                  fmt::format("there is no vertex {}{}", arguments.source,
                              names.ids.empty() ? fmt::format("; the file counts its {} from {}",
                                                              names.matrix.rows, names.first_index)
                                                : ""));
    }
    const client::SharedArray<std::int32_t> tree(2 * graph.summary().rows);
    const auto run = [&](bool is_last) {
      return graph.search(std::span(&*source, 1), tree, {is_last, is_last && arguments.verify});
    };
    const auto result = repeat(arguments, run, &client::SolveResult::run_seconds);
    if (const std::string& path = arguments.output; !path.empty()) {
      (is_csv_output(path) ? write_csv : write_array)(path, names, tree);
    }
    const std::int64_t reached =
        std::reduce(result.frontier_sizes.begin(), result.frontier_sizes.end(), std::int64_t{0});
    report(arguments, file, graph.summary(),
           search_json(file, graph.summary(), arguments.source, reached, result),
           fmt::format("reached {} at {} in {} by the {} plan; largest degree {}{}",
                       count_of(reached, "vertex", "vertices"),
                       count_of(std::ssize(result.frontier_sizes), "depth", "depths"),
                       format_seconds(result.run_seconds), name_of(result.plan.source),
                       format_count(result.largest_degree), describe_frontiers(result)));
  };
  return for_each_matrix(arguments.inputs, Upload::with_values, arguments, client,
                         search_and_report);
}

}  // namespace sktune::cli
