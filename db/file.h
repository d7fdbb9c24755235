// The database's place in the file system.
#pragma once

#include <filesystem>

namespace sktune {

/// Returns the file's absolute name, which SQLite cannot take for a URI, with its folder in place.
/// A file that root creates belongs to the owner of the folder that it is in, so that a daemon with
/// a user of its own can write it. SQLite does the same for the -wal and -shm files.
std::filesystem::path prepare_file(const std::filesystem::path& file);

}  // namespace sktune
