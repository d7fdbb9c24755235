#include "matrix/io/vector_file.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "matrix/io/output_file.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using testing::contents_of;
using ::testing::HasSubstr;
using testing::refusal;
using testing::ScratchFolder;

using Reals = Buffer<double>;

Reals values_of(const Vectors& vectors) {
  return std::get<Reals>(vectors.values);
}

/// Three rows, and at most four columns.
Reals read(std::string_view text) {
  return values_of(read_vectors(ScratchFolder().write("b.csv", text), 3, 4));
}

TEST(VectorFile, ReadsOneColumnHoweverItWasSaved) {
  for (const char* text : {
           "1.5\n-2\n3000\n",
           "\uFEFF1.5\r\n-2\r\n3000\r\n\r\n",
           "# numpy.savetxt\n1.5e+00\n-2.0e+00\n3.0e+03",
           "Loads\n\nforce (N)\n\"1.5\"\n\"-2\"\n\"3000\"\n",
           "b,,\n1.5,,\n-2,,\n3000,,\n,,\n",
           "b;\n1,5;\n-2;\n3000;\n",
           "\"1,5\"\n-2\n3000\n",
           ",0\n0,1.5\n1,-2.0\n2,3000.0\n",                  // pandas
           "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"3\",3000\n",  // R
           "1.5, -2, 3000\n",
           "  +1.5   -2.   3.0D+03\n",
           "%%MatrixMarket matrix array real general\n3 1\n1.5\n-2\n3000\n",
           "%%MatrixMarket vector coordinate real general\n3 4\n3 3000\n1 1\n2 -2\n1 .5\n",
       }) {
    EXPECT_EQ(read(text), (Reals{1.5, -2, 3000})) << text;
  }
  EXPECT_EQ(read("1,\n2,\n3,\n"), (Reals{1, 2, 3}));
}

TEST(VectorFile, ReadsSeveralColumns) {
  for (const char* text : {
           "1.5,4\n2,0\n3,6\n",
           "1.5 4\n2 0\n3 6\n",
           "first\tsecond\n1,5\t4\n2\t0\n3\t6\n",
           "sep=;\nfirst;second\n1,5;4\n2;0\n3;6\n",
           "%%MatrixMarket matrix array real general\n3 2\n1.5\n2\n3\n4\n0\n6\n",
       }) {
    EXPECT_EQ(read(text), (Reals{1.5, 2, 3, 4, 0, 6})) << text;
  }
  EXPECT_EQ(read("a,b\n1,4\n2,5\n3,6\n"), (Reals{1, 2, 3, 4, 5, 6}));
}

TEST(VectorFile, SaysWhatIsWrongOrAmbiguous) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,5\n2,5\n3,5\n", "b.csv:1: \"1,5\" could be two columns, or one number"},
      {"1\n\"2,500\"\n3\n", "b.csv:2: \"2,500\" could have a decimal comma or a thousands"},
      {"1.5;1\n2,5;1\n3;1\n", "b.csv:2: with \"2,5\", the numbers have both points and commas"},
      {"1.0,2\n3\n4,5\n", "b.csv:2: the rows above have 2 columns, but \"3\" has 1"},
      {"1,2,3\n4,,6\n7,8,9\n", "b.csv:2: a cell is empty"},
      {"1\n#DIV/0!\n3\n", "b.csv:2: \"#DIV/0!\" is not a real number"},
      {"1\n2+3j\n3\n", "b.csv:2: \"2+3j\" is not a real number"},
      {"N/A\n2\n3\n",
       "2 x 1 numbers, but the matrix needs 3 rows; \"N/A\" was taken for a heading"},
      {"0\n1\n2\n3\n", "4 x 1 numbers, but the matrix needs 3 rows; is the first row a heading?"},
      {"% late\n%%MatrixMarket matrix coordinate real general\n3 1 2\n1 1 5\n2 1 6\n",
       "b.csv:2: the banner must be the file's first line"},
      {"%%MatrixMarket matrix coordinate real general\n3 5 0\n", "past the limit of 4"},
      {"b\n", "holds no numbers"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal([&] { read(text); }), HasSubstr(message));
  }
}

TEST(VectorFile, WritingLosesNoDigits) {
  using Limits = std::numeric_limits<double>;
  const Reals doubles{0.1, 1.0 / 3, Limits::lowest(), Limits::denorm_min(), Limits::infinity(), 7};
  const Buffer<float> floats{0.1F, 1.0F / 3, 1e-40F, 1, 2, 3};
  const ScratchFolder folder;
  for (const char* name : {"x.mtx", "x.npy", "x.CSV"}) {
    const auto path = folder.path() / name;
    write_vectors(path, {3, 2, false, doubles});
    EXPECT_EQ(values_of(read_vectors(path, 3, 2)), doubles) << name;
    write_vectors(path, {6, 1, true, floats});
    EXPECT_EQ(values_of(read_vectors(path, 6, 1)), Reals(floats.begin(), floats.end())) << name;
    write_vectors(path, {2, 2, false, Reals{1, 2, 3, 4}});
    EXPECT_EQ(values_of(read_vectors(path, 2, 2)), (Reals{1, 2, 3, 4})) << name;
    write_vectors(path, {1, 1, true, Reals{Limits::quiet_NaN()}});
    EXPECT_TRUE(std::isnan(values_of(read_vectors(path, 1, 1))[0])) << name;
  }
}

TEST(OutputFile, LeavesTheEarlierFileUntilItCommits) {
  ScratchFolder folder;
  const auto path = folder.write("x.csv", "earlier");
  OutputFile(path).write("abandoned");
  EXPECT_EQ(contents_of(path), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  std::filesystem::create_symlink(path, folder.path() / "link.csv");
  OutputFile file(folder.path() / "link.csv");
  file.write("later");
  file.commit();
  EXPECT_EQ(contents_of(path), "later");
}

TEST(OutputFile, ReportsAFailedWrite) {
  const ScratchFolder folder;
  EXPECT_THAT(refusal([&] { OutputFile(folder.path() / "absent" / "x.csv").commit(); }),
              HasSubstr("x.csv: cannot write: No such file"));
  OutputFile full("/dev/full");
  full.write("1");
  EXPECT_THAT(refusal([&] { full.commit(); }), HasSubstr("No space left"));
}

}  // namespace
}  // namespace sktune
