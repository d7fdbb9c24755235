#include "client/cli/settle.h"

#include <algorithm>
#include <filesystem>

#include "client/cli/commands.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

bool is_given(const CLI::App& command, const std::string& flag) {
  const CLI::Option* option = command.get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
}

std::string word_of(const CLI::App& command, const std::string& flag) {
  return is_given(command, flag) ? command.get_option(flag)->as<std::string>() : "auto";
}

std::optional<client::PreconditionerKind> preconditioner_named(const std::string& word,
                                                               IterativeMethod method) {
  using enum client::PreconditionerKind;
  if (word == "auto") return method == IterativeMethod::cg ? ic0 : ilu0;
  for (const auto kind : {jacobi, ic0, ilu0}) {
    if (word == name_of(kind)) return kind;
  }
  return std::nullopt;
}

/// Reads `--op`, `--method` and `--preconditioner`.
void settle_purpose(const CLI::App& command, Arguments& arguments) {
  const auto allow_only_if = [&](bool applies, std::initializer_list<std::string> flags,
                                 const std::string& where) {
    for (const std::string& flag : flags) {
      if (!applies && is_given(command, flag))
        throw CLI::ValidationError(flag + " is for " + where);
    }
  };
  const bool multiplies = arguments.command == multiply || word_of(command, "--op") == "multiply";
  const bool searches = arguments.command == search || word_of(command, "--op") == "bfs";
  allow_only_if(!multiplies && !searches, {"--method"}, "solves");
  allow_only_if(!searches, {"--transpose", "--precision", "--rhs-count"}, "solves and products");
  allow_only_if(searches, {"--undirected"}, "searches");
  if (searches) arguments.purpose = Purpose::search;
  if (multiplies) arguments.purpose = Purpose::product;
  using enum IterativeMethod;
  for (const IterativeMethod method : {cg, bicgstab, gmres}) {
    if (word_of(command, "--method") != sktune::name_of(method)) continue;
    arguments.purpose = Purpose::iteration;
    arguments.iteration.method = method;
    arguments.preconditioner = preconditioner_named(word_of(command, "--preconditioner"), method);
    if (arguments.command == solve) arguments.command = iterate;
  }

  const bool iterates = arguments.purpose == Purpose::iteration;
  const auto consider = [&](Purpose purpose, const std::string& method,
                            std::initializer_list<std::string> flags, const std::string& where) {
    const bool is_implied =
        word_of(command, "--method") == "auto" && arguments.purpose == Purpose::direct &&
        std::ranges::any_of(flags,
                            [&](const std::string& flag) { return is_given(command, flag); });
    if (is_implied || word_of(command, "--method") == method) arguments.purpose = purpose;
    allow_only_if(arguments.purpose == purpose, flags, where);
  };
  consider(Purpose::triangular, "triangular", {"--lower", "--upper", "--unit-diagonal"},
           "triangular solves");
  consider(Purpose::tridiagonal, "tridiagonal", {}, "");
  consider(Purpose::lu, "lu",
           {"--ordering", "--pivot-threshold", "--zero-pivot-tolerance", "--pivot-boost",
            "--memory-budget"},
           "--method lu");
  allow_only_if(multiplies || iterates, {"--format"}, "products and iterations");
  allow_only_if(iterates,
                {"--preconditioner", "--rtol", "--atol", "--max-iterations", "--x0", "--residuals"},
                "--method cg, bicgstab or gmres");
  allow_only_if(iterates && arguments.iteration.method == gmres, {"--restart"}, "--method gmres");
  if (iterates) arguments.use.rhs_count = 1;  // They are solved one after another.
}

/// The embedded server's flags mean nothing beside --server, and override $SKTUNE_SERVER. A config
/// file may still hold them, since the daemon reads it too.
void settle_server(const CLI::App& app, Arguments& arguments) {
  const auto is_typed = [&](const std::string& flag) {
    return std::ranges::count(app.parse_order(), app.get_option(flag)) > 0;
  };
  for (const std::string name :
       {"--db", "--device", "--require-gpu", "--threads", "--host-memory", "--gpu-memory"}) {
    if (!is_typed(name)) continue;
    if (is_typed("--server")) {
      throw CLI::ValidationError(name + " does not go with --server: the daemon has its own");
    }
    arguments.server.clear();
  }
  if (is_typed("--config") && !is_typed("--server")) arguments.server.clear();
}

void refuse_clashing_files(const Arguments& arguments) {
  std::vector<std::string> sources = arguments.inputs;
  sources.push_back(arguments.right_hand_sides);
  sources.push_back(arguments.initial);
  if (std::ranges::count(sources, "-") > 1) {
    throw CLI::ValidationError("only one file can come from standard input");
  }
  const bool fills_standard_output = arguments.csv || arguments.output == "-";
  if (arguments.json && fills_standard_output && arguments.command != export_plans) {
    throw CLI::ValidationError("--json and the data cannot both go to standard output");
  }
  if (arguments.inputs.size() > 1 && !arguments.output.empty()) {
    throw CLI::ValidationError("-o holds the result for one matrix, but there are several");
  }
  sources.push_back(arguments.embedded.engine.database);
  for (const std::string& source : sources) {
    std::error_code absent;
    if (std::filesystem::equivalent(source, arguments.output, absent)) {
      throw CLI::ValidationError("the output would overwrite " + source);
    }
  }
}

}  // namespace

void settle(const CLI::App& app, Arguments& arguments) {
  if (arguments.command == nullptr) throw CLI::RequiredError::Subcommand(1);
  if (arguments.command == forget_plans && arguments.inputs.empty() && !arguments.all) {
    throw CLI::RequiredError("A file, a fingerprint or --all");
  }
  settle_server(app, arguments);
  settle_purpose(*app.get_subcommands().front(), arguments);
  refuse_clashing_files(arguments);
}

}  // namespace sktune::cli
