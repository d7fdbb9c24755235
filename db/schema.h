// The database's tables, as the list of steps that builds them.
#pragma once

#include <span>

#include "db/sqlite.h"

namespace sktune {

/// Step i is the SQL that takes a file from version i to version i + 1. An empty file is version 0.
using Migrations = std::span<const char* const>;

/// This release's steps.
Migrations schema_migrations();

/// Applies the steps that the file lacks, all or none. Throws, before writing anything,
/// DATABASE_FOREIGN for another program's file and DATABASE_TOO_NEW for one that is further along.
void migrate(sqlite::Connection& connection, Migrations migrations);

}  // namespace sktune
