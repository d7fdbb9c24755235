#include "db/database.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <future>
#include <string>
#include <vector>

#include "db/schema.h"
#include "db/sqlite.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using testing::contents_of;
using ::testing::HasSubstr;
using testing::refusal;
using ::testing::StartsWith;

/// No two numbers are equal, so that a swapped column shows.
TuningRecord example(const std::string& fingerprint = "ab12") {
  return {
      .key = {fingerprint, "triangular", "lower", "f64", 8, "host", {"Xeon", 16, "H200", "580"}, 3},
      .rows = 1000,
      .entries = 5'000'000'000,
      .levels = {4, 2, 250.25, 900},
      .payload = std::string("\0\xff plan\0", 8),
      .plan_seconds = 1.0 / 3,
      .cpu_seconds = 0.5,
      .gpu_seconds = 0.7,
      .oracle_seconds = 0.2,
      .effort = "quick",
      .tuning_seconds = 1.5,
      .tuned_at_unix_seconds = 1'800'000'000,
      .race = {{"mixed", "gpu\ncpu", 1.0 / 3}, {"cpu", "it's \"serial\"", 0.6}},
      .profile = {{0, 1, 900, 901, 0.4, 0.1, "gpu", "cpu"},
                  {1, 3, 100, 300, 0.11, std::nullopt, "cpu", "gpu"}}};
}

class DatabaseTest : public ::testing::Test {
 protected:
  std::int64_t ask(const std::string& sql) {
    sqlite::Connection connection(file_);
    return sqlite::Statement(connection, sql).run();
  }

  void expect_refused_untouched(const std::string& reason) {
    const std::string before = contents_of(file_);
    EXPECT_THAT(refusal([&] { Database{file_}; }), StartsWith(reason + ": " + file_.string()));
    EXPECT_EQ(contents_of(file_), before);
  }

  testing::ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "plans.db";
};

TEST_F(DatabaseTest, RecordsSurviveReopeningExactly) {
  TuningRecord bare;
  bare.key.fingerprint = "00";
  const auto nested = folder_.path() / "new/folder/plans.db";
  Database(nested).store(std::array{example(), bare});

  const Database database(nested);
  EXPECT_EQ(database.find(example().key, Detail::with_profile), example());
  EXPECT_EQ(database.find(bare.key, Detail::with_profile), bare);
  TuningRecord summary = example();
  summary.profile.clear();
  EXPECT_EQ(database.find(summary.key, Detail::summary), summary);
}

TEST_F(DatabaseTest, EveryPartOfTheKeyTellsPlansApart) {
  std::vector<TuningRecord> others(11, example());
  others[0].key.fingerprint = "ab1";
  others[1].key.operation = "multiply";
  others[2].key.options = "upper";
  others[3].key.precision = "f32";
  others[4].key.rhs_class = 1;
  others[5].key.location = "device";
  others[6].key.machine.cpu = "EPYC";
  others[7].key.machine.threads = 8;
  others[8].key.machine.gpu = "";
  others[9].key.machine.driver = "590";
  others[10].key.kernel_version = 4;

  Database database(file_);
  database.store(others);
  EXPECT_EQ(database.find(example().key, Detail::summary), std::nullopt);
  database.store(std::array{example()});
  for (const TuningRecord& other : others) {
    EXPECT_EQ(database.find(other.key, Detail::with_profile), other);
  }
}

TEST_F(DatabaseTest, AnEqualKeyReplacesTheWholeRecord) {
  TuningRecord retuned = example();
  retuned.payload = "better";
  retuned.race.pop_back();
  retuned.profile.pop_back();
  Database database(file_);
  database.store(std::array{example(), retuned});
  EXPECT_EQ(database.list("", Detail::with_profile), std::vector{retuned});
  EXPECT_EQ(ask("SELECT count(*) FROM level_times"), 1);
}

TEST_F(DatabaseTest, AFailedStoreChangesNothing) {
  Database database(file_);
  database.store(std::array{example()});
  TuningRecord broken = example();
  broken.profile.back().cpu_seconds = std::nan("");
  EXPECT_THAT(refusal([&] { database.store(std::array{example("cd"), broken}); }),
              StartsWith("BAD_PLAN"));
  EXPECT_EQ(database.list("", Detail::with_profile), std::vector{example()});
  EXPECT_EQ(database.forget(""), 1);
}

TEST_F(DatabaseTest, ListsAndForgetsByLiteralPrefix) {
  TuningRecord older = example("ab34");
  --older.tuned_at_unix_seconds;
  Database database(file_);
  database.store(std::array{example("ab12"), older, example("cdab")});

  EXPECT_EQ(database.list("ab", Detail::with_profile), (std::vector{older, example("ab12")}));
  EXPECT_EQ(database.forget("%"), 0);
  EXPECT_EQ(database.forget("ab"), 2);
  EXPECT_EQ(database.list({}, Detail::with_profile), std::vector{example("cdab")});
  EXPECT_EQ(database.forget({}), 1);
  for (const std::string table :
       {"machines", "patterns", "plans", "oracles", "level_times", "race_results"}) {
    EXPECT_EQ(ask("SELECT count(*) FROM " + table), 0) << table;
  }
}

TEST_F(DatabaseTest, ProcessesCreateAndFillOneFileAtOnce) {
  constexpr int process_count = 8;
  constexpr int records_each = 5;
  std::vector<pid_t> children;
  for (int process = 0; process < process_count; ++process) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    const std::string outcome = refusal([&] {
      Database database(file_);
      for (int record = 0; record < records_each; ++record) {
        database.store(std::array{example(std::to_string(process * records_each + record))});
      }
    });
    _exit(outcome == refusal([] {}) ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(Database(file_).list("", Detail::summary).size(), process_count * records_each);
}

TEST_F(DatabaseTest, AnotherWriterDelaysStoresButNotLookUps) {
  Database database(file_);
  database.store(std::array{example()});
  sqlite::Connection other(file_);
  sqlite::Transaction lock(other, sqlite::Access::write);

  auto storing = std::async(std::launch::async, [&] { database.store(std::array{example("cd")}); });
  EXPECT_EQ(storing.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  EXPECT_EQ(database.find(example().key, Detail::with_profile), example());
  EXPECT_EQ(Database(file_).list("", Detail::summary).size(), 1);
  lock.commit();
  storing.get();
  EXPECT_EQ(database.list("", Detail::summary).size(), 2);
}

TEST_F(DatabaseTest, LeavesANewerFileUntouched) {
  Database(file_).store(std::array{example()});
  ask("PRAGMA user_version = 999");
  expect_refused_untouched("DATABASE_TOO_NEW");
}

TEST_F(DatabaseTest, LeavesAnotherProgramsDatabaseUntouched) {
  ask("CREATE TABLE addresses (street TEXT)");
  expect_refused_untouched("DATABASE_FOREIGN");
}

TEST_F(DatabaseTest, LeavesAFileThatIsNoDatabaseUntouched) {
  folder_.write("plans.db", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n");
  expect_refused_untouched("DATABASE_FOREIGN");
}

TEST_F(DatabaseTest, NamesAFolderThatCannotBeMade) {
  const auto below_a_file = folder_.write("file", "") / "plans.db";
  EXPECT_THAT(refusal([&] { Database{below_a_file}; }), HasSubstr(below_a_file.string()));
}

TEST_F(DatabaseTest, MigratesByTheMissingStepsAllOrNone) {
  Database(file_).store(std::array{example()});
  std::vector<const char*> steps(schema_migrations().begin(), schema_migrations().end());
  const auto released = std::ssize(steps);
  sqlite::Connection connection(file_);

  steps.push_back("ALTER TABLE plans ADD COLUMN uses INTEGER DEFAULT 7");
  steps.push_back("this is no SQL");
  EXPECT_THAT(refusal([&] { migrate(connection, steps); }), HasSubstr("syntax error"));
  EXPECT_EQ(ask("PRAGMA user_version"), released);

  steps.pop_back();
  migrate(connection, steps);
  EXPECT_EQ(ask("PRAGMA user_version"), released + 1);
  EXPECT_EQ(ask("SELECT uses FROM plans"), 7);
}

TEST(DefaultDatabasePath, FollowsTheXdgSpecification) {
  setenv("HOME", "/home/ada", 1);
  setenv("XDG_STATE_HOME", "/state", 1);
  EXPECT_EQ(default_database_path(), "/state/sktune/plans.db");
  setenv("XDG_STATE_HOME", "", 1);
  EXPECT_EQ(default_database_path(), "/home/ada/.local/state/sktune/plans.db");
}

}  // namespace
}  // namespace sktune
