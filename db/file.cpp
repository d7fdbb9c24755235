#include "db/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sktune/error.h"

namespace sktune {
namespace {

namespace fs = std::filesystem;

/// It goes by the descriptor, since the folder's owner could put a link in the file's place.
void create_for_folder_owner(const fs::path& file) {
  struct stat folder{};
  if (geteuid() != 0 || stat(file.parent_path().c_str(), &folder) != 0 || folder.st_uid == 0)
    return;
  const int created = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (created < 0) return;  // It exists, or SQLite will say what is wrong.
  const int failure = fchown(created, folder.st_uid, folder.st_gid) != 0 ? errno : 0;
  close(created);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
}

}  // namespace

fs::path prepare_file(const fs::path& file) try {
  fs::path absolute = fs::absolute(file);
  fs::create_directories(absolute.parent_path());
  create_for_folder_owner(absolute);
  return absolute;
} catch (const std::system_error& failure) {
  throw Error(Code::failed_precondition, "DATABASE_UNUSABLE",
              fmt::format("{}: cannot make the database's folder or file: {}", file.string(),
                          failure.code().message()));
}

}  // namespace sktune
