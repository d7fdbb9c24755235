// A real sktuned, with a socket, a port and a database of its own.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/scratch_folder.h"

namespace sktune::testing {

class Daemon {
 public:
  explicit Daemon(const std::vector<std::string>& flags = {"--device", "cpu"}) { start(flags); }
  ~Daemon() { stop(SIGKILL); }

  [[nodiscard]] std::string unix_address() const { return "unix:" + file("socket"); }
  [[nodiscard]] const std::string& tcp_address() const { return tcp_address_; }

  [[nodiscard]] std::string log() const { return contents_of(file("log")); }

  /// On the same addresses and database as before, if it has run before.
  void start(const std::vector<std::string>& flags = {"--device", "cpu"}) {
    std::vector<std::string> words{
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("sktuned"),
        "--db=" + file("plans.db"), "--listen=" + unix_address(), "--listen=" + tcp_address_};
    words.insert(words.end(), flags.begin(), flags.end());
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, folder_.write("log", "").c_str(),
                                     O_WRONLY, 0);
    const int error =
        posix_spawn(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
    wait_until_listening();
  }

  /// Returns its wait status.
  int stop(int signal) {
    int status = 0;
    if (process_ == 0) return status;
    kill(process_, signal);
    waitpid(std::exchange(process_, 0), &status, 0);
    return status;
  }

  void restart(const std::vector<std::string>& flags = {"--device", "cpu"}) {
    stop(SIGKILL);
    start(flags);
  }

  void freeze() const {
    kill(process_, SIGSTOP);
    waitpid(process_, nullptr, WUNTRACED);
  }
  void thaw() const { kill(process_, SIGCONT); }

  /// How many of its clients' regions it has mapped.
  [[nodiscard]] int shared_regions() const {
    std::ifstream maps("/proc/" + std::to_string(process_) + "/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);)
      count += line.find("memfd:sktune") != line.npos;
    return count;
  }

  [[nodiscard]] std::int64_t resident_bytes() const {
    std::int64_t pages = 0;
    std::ifstream("/proc/" + std::to_string(process_) + "/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
  }

 private:
  [[nodiscard]] std::string file(const char* name) const { return folder_.path() / name; }

  void wait_until_listening() {
    while (true) {
      const std::string log = contents_of(file("log"));
      const std::size_t start = log.find("127.0.0.1:", log.find("listening on"));
      const std::size_t end = log.find('\n', start);
      if (end != log.npos) {
        tcp_address_ = log.substr(start, end - start);
        return;
      }
      if (waitpid(process_, nullptr, WNOHANG) != 0) {
        process_ = 0;
        throw std::runtime_error("sktuned did not start: " + log);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  ScratchFolder folder_;
  std::string tcp_address_ = "127.0.0.1:0";
  pid_t process_ = 0;
};

}  // namespace sktune::testing
