// Matrix Market text. tests/cli has the formats that take other programs to write.
#include "matrix/io/matrix_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/matrix/dense.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch_folder.h"

namespace sktune {
namespace {

using testing::Dense;
using testing::dense;
using ::testing::HasSubstr;

const std::string banner = "%%MatrixMarket matrix coordinate real general\n";

MatrixInput read(std::string_view text) {
  return read_matrix(testing::ScratchFolder().write("a.mtx", text));
}

Dense read_as(std::string_view kind, std::string_view body) {
  return dense(read(fmt::format("%%MatrixMarket matrix {}\n{}", kind, body)));
}

std::string refusal_of(std::string_view text) {
  return testing::refusal([&] { read(text); });
}

TEST(MatrixMarket, ReadsEveryKind) {
  const Dense symmetric{{1, 2}, {2, 3}};
  const Dense skew{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}};
  EXPECT_EQ(read_as("coordinate integer general", "1 2 1\n1 2 -7\n"), (Dense{{0, -7}}));
  EXPECT_EQ(read_as("coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n"), (Dense{{1, 1}, {1, 0}}));
  EXPECT_EQ(read_as("coordinate real symmetric", "2 2 3\n1 1 1\n2 1 2\n2 2 3\n"), symmetric);
  EXPECT_EQ(read_as("coordinate real symmetric", "2 2 3\n1 1 1\n1 2 2\n2 2 3\n"), symmetric);
  EXPECT_EQ(read_as("coordinate real skew-symmetric", "3 3 3\n2 1 1\n3 1 2\n3 2 3\n"), skew);
  EXPECT_EQ(read_as("array real general", "2 3\n1\n2\n3\n4\n5\n6\n"),
            (Dense{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(read_as("array integer symmetric", "2 2\n1\n2\n3\n"), symmetric);
  EXPECT_EQ(read_as("array real skew-symmetric", "3 3\n1\n2\n3\n"), skew);
  EXPECT_EQ(read_as("coordinate real general", "0 0 0\n"), Dense{});
  EXPECT_EQ(read_as("coordinate real general", "1 1 2\n1 1 2\n1 1 3\n"), (Dense{{5}}));
}

TEST(MatrixMarket, KeepsAListedZeroButNotAnArrays) {
  EXPECT_EQ(size_of(read(banner + "2 2 1\n1 2 0\n").inner), 1);
  EXPECT_EQ(size_of(read("%%MatrixMarket matrix array real general\n2 2\n1\n2\n0\n3\n").inner), 3);
}

TEST(MatrixMarket, ReadsAFileHoweverItWasSaved) {
  const std::string body = "2 2 3\n1 1 1.5\n2 1 0.5\n2 2 1200\n";
  const std::vector<std::string> forms{
      banner + body,
      "\xEF\xBB\xBF" + banner + body,
      "\n  " + banner + body,
      "%MatrixMarket MATRIX Coord Real GENERAL\n" + body,
      "%%MatrixMarket matrix coordinate general\n" + body,
      banner + "% a comment\n\n%\n2 2 3\n\n1 1 1.5\n% another\n2 1 0.5\n \t\n2 2 1200\n\n\n",
      banner + " 2\t2\t3 \n\t1\t1\t1.5\t\n  2  1  0.5  \n2 2 1200",
      banner + "2 2 3\n+1 01 +1.5\n2 1 .5\n2 2 1200.\n",
      banner + "2 2 3\n1 1 15E-1\n2 1 5.0d-01\n2 2 1.2D+03\n",
      "%%MatrixMarket matrix coordinate real general\r\n2 2 3\r\n1 1 1.5\r\n2 1 .5\r\n2 2 1200\r\n",
      "%%MatrixMarket matrix coordinate real general\r2 2 3\r1 1 1.5\r2 1 .5\r2 2 1200\r"};
  for (const std::string& form : forms) {
    EXPECT_EQ(dense(read(form)), (Dense{{1.5, 0}, {0.5, 1200}})) << form;
  }
}

TEST(MatrixMarket, ReadsTheEndsOfTheRange) {
  EXPECT_EQ(read_as("array real general", "1 3\n1.7976931348623157e308\n5e-324\n1e-400\n"),
            (Dense{{1.7976931348623157e308, 5e-324, 0}}));
}

TEST(MatrixMarket, AnErrorNamesTheFileTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.mtx: the file is empty"},
      {"1 1 1\n", "a.mtx:1: expected a banner"},
      {"%%MatrixMarket matrix coordinate real wonky\n", "a.mtx:1: unknown banner word \"wonky\""},
      {"%%MatrixMarket matrix coordinate complex general\n", "a.mtx:1: the values are complex"},
      {banner + "% no more\n", "a.mtx:2: the file ends before its size line"},
      {banner + "2 2\n", "a.mtx:2: expected the size line"},
      {banner + "2 2 2\n1 1 1\n", "a.mtx:3: the file ends after 1 of the 2 entries"},
      {banner + "2 2 1\n1 1 1\n\n2 2 1\n", "a.mtx:5: there are more entries than the 1"},
      {banner + "2 2 1\n0 1 1\n", "a.mtx:3: the row is 0, but Matrix Market counts from 1"},
      {banner + "2 2 1\n1 3 1\n", "a.mtx:3: column 3 is outside the declared size 2 x 2"},
      {banner + "2 2 1\n4294967297 1 1\n", "a.mtx:3: row 4294967297 is outside"},
      {banner + "2 2 1\n1.5 1 1\n", "a.mtx:3: the row \"1.5\" is not an integer"},
      {banner + "2 2 1\n1 1 1,5\n", "a.mtx:3: the value \"1,5\" is not a real number"},
      {banner + "2 2 1\n1 1 1e999\n", "a.mtx:3: the value \"1e999\" is not a real number"},
      {banner + "2 2 1\n1 1\n", "a.mtx:3: expected \"row column value\""},
      {banner + "2 2 1\n1 1 1 0.5\n", "a.mtx:3: expected \"row column value\""},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "a.mtx:2: a symmetric matrix"},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
       "both (2, 1) and (1, 2) are stored"},
      {"A title       KEY\n  3  1  1  1\nRUA    1  1  1  0\n(1I8) (1I8) (1E9.2)\n",
       "Harwell-Boeing"},
      {std::string("\xFF\xFE%\0%\0M\0", 8), "UTF-16"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(message));
}

TEST(MatrixMarket, BelievesNoSizeThatTheDataDoesNotBearOut) {
  EXPECT_THAT(refusal_of(banner + "1000 1000 2000000000\n1 1 1\n"), HasSubstr("ends after 1 of"));
  EXPECT_THAT(refusal_of(banner + "200000000 200000000 1\n1 1 1\n"), HasSubstr("far beyond"));
  EXPECT_THAT(refusal_of(banner + "9999999999 1 1\n1 1 1\n"), HasSubstr("past the limits"));
}

/// A diagonal of i + 0.5, long enough for many blocks. `bad_row` has no number.
std::string long_file(int rows, int declared, std::string_view line_end, int bad_row = 0) {
  std::string text = fmt::format("{}{} {} {}\n", banner, rows, rows, declared);
  for (int row = 1; row <= rows; ++row) {
    text += fmt::format("{0} {0} {0}{1}{2}", row, row == bad_row ? "x" : ".5", line_end);
  }
  return text;
}

TEST(MatrixMarket, ParallelBlocksKeepTheOrderAndTheLineNumbers) {
  constexpr int rows = 200'000;
  for (const std::string_view line_end : {"\n", "\r\n", "\r"}) {
    const MatrixInput matrix = read(long_file(rows, rows, line_end));
    const auto& values = std::get<Buffer<double>>(*matrix.values);
    ASSERT_EQ(values.size(), rows);
    for (int row = 0; row < rows; ++row) {
      ASSERT_EQ(std::get<Buffer<Index>>(matrix.outer)[row], row);
      ASSERT_EQ(values[row], row + 1.5);
    }
    EXPECT_THAT(refusal_of(long_file(rows, rows, line_end, 150'000)),
                HasSubstr("a.mtx:150002: the value \"150000x\""));
    EXPECT_THAT(refusal_of(long_file(rows, 100'000, line_end, 150'000)),
                HasSubstr("a.mtx:100003: there are more entries"));
  }
}

TEST(MatrixFile, NamesAPathThatIsNoFile) {
  const testing::ScratchFolder folder;
  EXPECT_THAT(testing::refusal([&] { read_matrix(folder.path() / "absent.mtx"); }),
              HasSubstr("absent.mtx: No such file"));
  EXPECT_THAT(testing::refusal([&] { read_matrix(folder.path()); }), HasSubstr("is a folder"));
}

TEST(MatrixFile, KnowsMatricesByTheirNames) {
  for (const char* name : {"a.mtx", "A.MTX", "a.mtx.zst", "a.npz", "a.tar.gz"}) {
    EXPECT_TRUE(has_matrix_extension(name)) << name;
  }
  for (const char* name : {"b.csv", "b.npy", "notes.txt.gz", "mtx"}) {
    EXPECT_FALSE(has_matrix_extension(name)) << name;
  }
}

using Edges = std::vector<std::pair<std::int64_t, std::int64_t>>;

GraphFile read_graph(std::string_view text) {
  return read_graph_file(testing::ScratchFolder().write("a.txt", text));
}

Edges edges_in(std::string_view text) {
  const GraphFile file = read_graph(text);
  const auto& from = std::get<Buffer<std::int32_t>>(file.matrix.outer);
  const auto& to = std::get<Buffer<std::int32_t>>(file.matrix.inner);
  Edges edges;
  for (std::size_t edge = 0; edge < from.size(); ++edge) {
    edges.emplace_back(file.id_of(from[edge]), file.id_of(to[edge]));
  }
  return edges;
}

TEST(EdgeList, ReadsWhatProgramsWrite) {
  for (const char* text :
       {"# From\tTo\r\n3\t0\r\n0\t5\r\n", "% sym\n3 0 1.5 99\n\n0  5 2 99", "3,0\n0,5 # last\n",
        "\xEF\xBB\xBFMy graph\n\"a\";\"b\"\n\"3\";\"0\"\n0;5;;\n", ",0,1\n0,3,0\n1,0,5\n",
        "Id,Target,Source\n1,0,3\n2,5,0\n", "target,source\n0,3\n5,0\n",
        "# ToNodeId FromNodeId\n0 3\n5 0\n", "3,0,\n0,5,1.5\n", "3 0 {}\n0 5 {'weight': 2}\n",
        "3.0 0.000000e+00\n0 5e+00\n"}) {
    EXPECT_EQ(edges_in(text), (Edges{{3, 0}, {0, 5}})) << text;
  }
  EXPECT_EQ(edges_in(banner + "2 2 1\n2 1 0\n"), (Edges{{2, 1}}));
}

TEST(EdgeList, HasAVertexForEachIdThatAppears) {
  const GraphFile file = read_graph("9223372036854775807 7\n7 0\n");
  EXPECT_EQ(file.matrix.rows, 3);
  EXPECT_EQ(file.id_of(2), 9223372036854775807);
  EXPECT_EQ(file.vertex_of(7), 1);
  EXPECT_EQ(file.vertex_of(6), std::nullopt);
  const GraphFile matrix = read_graph(banner + "2 2 1\n2 1 0\n");
  EXPECT_EQ(matrix.vertex_of(2), 1);
  EXPECT_EQ(matrix.vertex_of(0), std::nullopt);
}

TEST(EdgeList, NamesWhatIsWrong) {
  for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
           {"1 2\n3\n", ":2: an edge needs two"},
           {"1 2\n3 -4\n", ":2: \"-4\" is not a vertex id"},
           {"1 2\n3 1.000\n", "is not a vertex id"},
           {"1 2\n3 99999999999999999999\n", "is not a vertex id"},
           {"1 2\nx y\n", ":2: \"x\" is not a vertex id"},
           {"ann 2\n1 2\n", ":1: \"ann\" is not a vertex id"},
           {"3 3 2\n1 2\n", ":2: the edges above have 3 columns"},
           {"ann bob\nbob cy\n", ":1: expected a Matrix Market banner, or edges"},
           {"%%MatrixMarkt matrix\n2 2 1\n1 2 1\n", ":1: expected a banner"},
           {"# nothing\n", "holds no edges"}}) {
    EXPECT_THAT(testing::refusal([&] { read_graph(text); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace sktune
