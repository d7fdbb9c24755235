#include "client/cli/arguments.h"

#include <charconv>
#include <map>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/fingerprints.h"
#include "client/cli/settle.h"
#include "matrix/io/vector_file.h"
#include "server/rpc/flags.h"

namespace sktune::cli {
namespace {

constexpr auto common_flags_help =
    "Every subcommand also takes --server, --db, --config, --device, --threads and --json: see\n"
    "sktune --help.";

/// An option that takes one of some words, of which the first is the default.
template <class Value>
void add_choice(CLI::App& command, const std::string& name, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const std::map<std::string, Value> values(choices.begin(), choices.end());
  command
      .add_option_function<std::string>(
          name, [&value, values](const std::string& word) { value = values.at(word); }, help)
      ->type_name(CLI::detail::join(words, "|"))
      ->default_str(words.front())
      ->check(CLI::IsMember(words).description(""));
}

/// Likewise, for a word that `settle` reads together with others.
void add_word(CLI::App& command, const std::string& name, const std::vector<std::string>& words,
              const std::string& help) {
  command.add_option(name)
      ->description(help)
      ->type_name(CLI::detail::join(words, "|"))
      ->default_str(words.front())
      ->check(CLI::IsMember(words).description(""));
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command run, const std::string& name,
                      const std::string& help) {
  return *app.add_subcommand(name, help)
              ->fallthrough()
              ->footer(common_flags_help)
              ->callback([&arguments, run] { arguments.command = run; });
}

void add_triangle_flags(CLI::App& command, Arguments& arguments) {
  const auto add = [&](const std::string& side, client::Triangle triangle) {
    return command.add_flag_callback(
        "--" + side,
        [&arguments, triangle] {
          arguments.matrix.triangle = triangle;
          arguments.matrix.take_triangle = true;
        },
        "Take the " + side + " triangle of the file's matrix");
  };
  CLI::Option* lower = add("lower", client::Triangle::lower);
  add("upper", client::Triangle::upper)->excludes(lower);
}

void add_use_flags(CLI::App& command, Arguments& arguments) {
  command.add_flag("--transpose", arguments.use.transposed,
                   "Use the transpose of the matrix, or of that triangle");
  add_choice(command, "--precision", arguments.matrix.precision,
             {{"f64", client::Precision::f64}, {"f32", client::Precision::f32}},
             "Of the values, the vectors and the arithmetic");
}

void add_format(CLI::App& command, Arguments& arguments) {
  using enum client::Storage;
  add_choice(command, "--format", arguments.storage,
             {{"auto", automatic}, {"csr", csr}, {"ellpack-r", ellpack_r}, {"sell", sell}},
             "The layout that products keep to");
}

void add_method_flags(CLI::App& command) {
  add_word(command, "--method",
           {"auto", "triangular", "tridiagonal", "lu", "cg", "bicgstab", "gmres"}, "How to solve");
  add_word(command, "--preconditioner", {"auto", "none", "jacobi", "ic0", "ilu0"},
           "Of an iteration; auto is ic0 for cg, and otherwise ilu0");
}

void add_lu_flags(CLI::App& command, LuSettings& settings) {
  using enum Ordering;
  add_choice(command, "--ordering", settings.ordering,
             {{"auto", automatic},
              {"rcm", rcm},
              {"amd", amd},
              {"colamd", colamd},
              {"metis", metis},
              {"natural", natural}},
             "Of an LU; auto takes the least predicted work");
  const auto add = [&](const std::string& name, double& value, const std::string& help) {
    command.add_option(name, value, help)
        ->type_name("T")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 1.0).description(""));
  };
  add("--pivot-threshold", settings.pivot_threshold,
      "The least share of its column's largest entry that a pivot may be");
  add("--zero-pivot-tolerance", settings.zero_pivot_tolerance,
      "A pivot up to this share of its row counts as zero");
  add("--pivot-boost", settings.pivot_boost, "Above 0, it takes the place of such a pivot");
  command
      .add_option("--memory-budget", settings.memory_budget_bytes,
                  "Refuse factors that need more (default: half of the memory)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
}

/// The flags that say which system is meant, and so which plan.
void add_system_flags(CLI::App& command, Arguments& arguments) {
  add_triangle_flags(command, arguments);
  command.add_flag("--unit-diagonal", arguments.matrix.unit_diagonal,
                   "Take the diagonal as ones, whatever is stored there");
  add_use_flags(command, arguments);
  add_method_flags(command);
  add_lu_flags(command, arguments.lu);
  add_format(command, arguments);
}

void add_undirected(CLI::App& command, Arguments& arguments) {
  command.add_flag("--undirected", arguments.undirected, "Of a search: every edge leads both ways");
}

void add_operation(CLI::App& command, Arguments& arguments) {
  add_word(command, "--op", {"solve", "multiply", "bfs"}, "The operation that the plan is for");
  add_undirected(command, arguments);
}

void add_rhs_count(CLI::App& command, Arguments& arguments) {
  command.add_option("--rhs-count", arguments.use.rhs_count, "Right-hand sides in each solve")
      ->type_name("K")
      ->capture_default_str()
      ->check(CLI::Range(std::int64_t{1}, max_rhs_count).description(""));
}

void add_fingerprint_filter(CLI::App& command, Arguments& arguments, const std::string& name) {
  command.add_option(name, arguments.fingerprint, "Only patterns whose fingerprint starts so")
      ->type_name("HEX")
      ->check([](const std::string& word) -> std::string {
        return is_fingerprint_prefix(word) ? "" : word + " is not 4 to 64 lower-case hex digits";
      });
}

void add_tune(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, tune, "tune", "Find and store the fastest plan for each matrix");
  command.add_option("files", arguments.inputs, "Matrix files, or folders of them")
      ->type_name("FILE|FOLDER")
      ->required();
  add_operation(command, arguments);
  add_system_flags(command, arguments);
  add_rhs_count(command, arguments);
  add_choice(command, "--effort", arguments.effort,
             {{"normal", client::Effort::normal},
              {"quick", client::Effort::quick},
              {"patient", client::Effort::patient}},
             "How long to search");
  command.add_flag("--force", arguments.force, "Tune even where a plan is stored");
}

void add_vectors(CLI::App& command, Arguments& arguments, const std::string& flag,
                 const std::string& name) {
  command
      .add_option(flag, arguments.right_hand_sides,
                  name + " as .npy, Matrix Market, text or CSV (default: ones)")
      ->type_name("FILE");
}

/// The files and flags of a command that has a result.
void add_run_flags(CLI::App& command, Arguments& arguments) {
  command.add_option("files", arguments.inputs, "Matrix files; - is standard input")
      ->type_name("FILE")
      ->required();
  command
      .add_option("-o,--output", arguments.output,
                  "Where the result goes: .mtx, .npy, .csv, or - for CSV on standard output")
      ->type_name("FILE")
      ->check([](const std::string& file) -> std::string {
        return is_vector_output(file) ? "" : file + " should end in .mtx, .npy or .csv";
      });
  command.add_option("--repeat", arguments.repeat, "Run N times and report the median time")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command.add_flag("--verify", arguments.verify, "Check the result against the serial reference");
}

void add_solve(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, solve, "solve", "Solve A x = b for each matrix");
  add_run_flags(command, arguments);
  add_vectors(command, arguments, "-b", "Right-hand sides");
  add_system_flags(command, arguments);

  IterationSettings& settings = arguments.iteration;
  const auto add = [&](const std::string& name, auto& value, const std::string& type,
                       const std::string& help) {
    return command.add_option(name, value, help)->type_name(type)->group("Iterations");
  };
  const auto not_negative = CLI::NonNegativeNumber.description("");
  add("--rtol", settings.relative_tolerance, "R",
      "Stop at |b - A x| <= R |b| (default: 1e-8, or 1e-5 in f32)")
      ->check(not_negative);
  add("--atol", settings.absolute_tolerance, "A", "Or at |b - A x| <= A")->check(not_negative);
  add("--max-iterations", settings.max_iterations, "N", "Give up after so many")
      ->capture_default_str()
      ->check(not_negative);
  add("--restart", settings.restart, "N", "Of gmres")
      ->capture_default_str()
      ->check(CLI::Range(1, max_restart).description(""));
  add("--x0", arguments.initial, "FILE", "The initial guess (default: zeros)");
  command
      .add_flag("--residuals", arguments.prints_residuals,
                "Print each iteration's residual on standard error")
      ->group("Iterations");
}

void add_multiply(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, arguments, multiply, "multiply",
                                  "Compute alpha A x + beta y for each matrix");
  add_run_flags(command, arguments);
  add_vectors(command, arguments, "-x", "Vectors");
  CLI::Option* y =
      command.add_option("-y", arguments.initial, "Likewise (default: zeros)")->type_name("FILE");
  command.add_option("--alpha", arguments.alpha)->type_name("NUMBER")->capture_default_str();
  command.add_option("--beta", arguments.beta)
      ->type_name("NUMBER")
      ->capture_default_str()
      ->needs(y);
  add_use_flags(command, arguments);
  add_format(command, arguments);
}

void add_search(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, search, "bfs", "Search each matrix or edge list breadth first");
  add_run_flags(command, arguments);
  // CLI11 would read an id with a leading zero as octal.
  const auto take_source = [&arguments](const std::string& word) {
    const char* const end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, arguments.source);
    if (stop != end || error != std::errc()) throw CLI::ConversionError(word, "--source");
  };
  command
      .add_option_function<std::string>("--source", take_source,
                                        "The first vertex, as the file names it")
      ->type_name("VERTEX")
      ->required();
  add_undirected(command, arguments);
}

void add_show(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, arguments, show, "show", "Explain a stored plan, or why there is none");
  command.add_option("matrix", arguments.inputs, "A matrix file, or the start of a fingerprint")
      ->type_name("FILE|FINGERPRINT")
      ->expected(1)
      ->required();
  add_operation(command, arguments);
  add_system_flags(command, arguments);
  add_rhs_count(command, arguments);
  add_choice<std::string>(command, "--vectors", arguments.location,
                          {{"host", "host"}, {"device", "device"}}, "Where b and x live");
  CLI::Option* csv = command.add_flag("--csv", arguments.csv, "Print every level's times");
  command.add_option("--html", arguments.output, "Write a page that plots them")
      ->type_name("FILE")
      ->excludes(csv);
}

void add_database_commands(CLI::App& app, Arguments& arguments) {
  add_fingerprint_filter(add_command(app, arguments, list_plans, "list", "List the stored plans"),
                         arguments, "fingerprint");

  CLI::App& forget =
      add_command(app, arguments, forget_plans, "forget", "Remove every plan of some patterns");
  CLI::Option* patterns =
      forget
          .add_option("matrices", arguments.inputs, "Matrix files, or the starts of fingerprints")
          ->type_name("FILE|FINGERPRINT");
  forget.add_flag("--all", arguments.all, "Remove all plans")->excludes(patterns);
  add_triangle_flags(forget, arguments);
  add_operation(forget, arguments);
  add_method_flags(forget);

  CLI::App& exporting =
      add_command(app, arguments, export_plans, "export", "Write the stored plans to a file");
  exporting.add_option("file,-o,--output", arguments.output, "Default: standard output")
      ->type_name("FILE");
  add_fingerprint_filter(exporting, arguments, "--fingerprint");

  add_command(app, arguments, import_plans, "import", "Store the plans of exported files")
      .add_option("files", arguments.inputs, "Exported files; - is standard input")
      ->type_name("FILE")
      ->required();
}

void add_credential_flags(CLI::App& app, client::Credentials& credentials) {
  const auto add = [&](const std::string& name, std::string& file, const std::string& help) {
    return app.add_option(name, file, help)->type_name("FILE");
  };
  for (CLI::Option* flag :
       {app.add_flag("--tls", credentials.tls, "Speak TLS, as the next three imply"),
        add("--server-ca", credentials.server_ca_file, "Trust this CA, and not the system's"),
        add("--client-cert", credentials.certificate_file, "This client's certificate"),
        add("--client-key", credentials.key_file, "Its private key"),
        add("--token-file", credentials.token_file, "This client's token")}) {
    flag->configurable(false)->needs("--server")->group("With --server");
  }
}

}  // namespace

std::variant<Arguments, ExitStatus> parse_arguments(int count, char** words) {
  Arguments arguments;
  CLI::App app("Tunes and runs sparse solves, products and searches on the CPU and the GPU.",
               "sktune");
  app.set_version_flag("--version", "sktune " SKTUNE_VERSION);
  app.add_option("--server", arguments.server,
                 "A daemon's unix:PATH or HOST:PORT (default: work in this process)")
      ->type_name("ADDRESS")
      ->envname("SKTUNE_SERVER")
      ->configurable(false)
      ->check([](const std::string& address) { return address.empty() ? "it is empty" : ""; });
  add_credential_flags(app, arguments.credentials);
  add_server_flags(app, arguments.embedded, Program::cli);
  app.add_flag("--json", arguments.json, "Print one JSON object a line")->configurable(false);
  app.require_subcommand(0, 1);  // With a least count, a misspelt name would go unmentioned.

  add_tune(app, arguments);
  add_solve(app, arguments);
  add_multiply(app, arguments);
  add_search(app, arguments);
  add_show(app, arguments);
  add_database_commands(app, arguments);
  add_command(app, arguments, list_devices, "devices", "List the hardware that plans run on");

  try {
    app.parse(count, words);
    settle(app, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : wrong_usage;
  }
  return arguments;
}

}  // namespace sktune::cli
