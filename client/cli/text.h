// Words and numbers for people to read.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "sktune/types.h"

namespace sktune::cli {

/// With control characters other than line ends replaced, so that a file's name or an imported
/// record cannot steer the terminal.
std::string printable(std::string_view text);
/// Prints `text`, made printable, and a line end.
void say(std::string_view text, std::FILE* stream = stdout);
/// Prints "sktune: text" on standard error.
void complain(std::string_view text);

/// Three digits and a unit: "41.0 µs".
std::string format_seconds(double seconds);
/// "1,234,567"
std::string format_count(std::int64_t count);
/// "1 row", "1,024 rows"
std::string count_of(std::int64_t count, std::string_view one, std::string_view many);

/// Rows of cells as lines, each column as wide as its widest cell. `alignment` has a < or a > for
/// each column.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment, std::string_view indent = "");

std::string_view name_of(client::PlanSource source);
std::string_view name_of(client::Triangle triangle);
std::string_view name_of(client::PreconditionerKind kind);

}  // namespace sktune::cli
