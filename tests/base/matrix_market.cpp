#include "support/matrix_market.hpp"

#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace kiln::support {
namespace {

SymmetricMatrix read(const std::string& text) {
  std::istringstream stream(text);
  return read_matrix_market(stream, "m.mtx", 1000);
}

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

std::string symmetric(const std::string& body) { return file("coordinate real symmetric", body); }

TEST(MatrixMarket, EverySpellingOfOneMatrix) {
  const std::string texts[] = {
      symmetric("3 3 4\n1 1 4\n3 1 -2\n2 2 5\n3 3 6\n"),
      symmetric("3 3 4\n1 3 -2\n3 3 6\n1 1 4\n2 2 5"),
      symmetric("3 3 5\n1 1 4\n3 1 -2\n1 3 -2\n2 2 5\n3 3 6\n"),
      symmetric("% note\n\n  3\t3 4 \n\n1 1 +4.\n% note\n3 1 -.2E+1\n2 2 0.5D1\n3 3 6e0\n\n\n"),
      file("coordinate integer general", "3 3 6\n1 1 4\n3 1 -2\n1 3 -2\n2 2 5\n3 3 6\n2 1 0\n"),
      symmetric("3 3 6\n1 1 1\n3 1 -3\n2 2 5\n3 1 1\n3 3 6\n1 1 3\n"),
      file("coordinate real general",
           "3 3 7\n1 1 1\n3 1 -2\n1 3 -1\n2 2 5\n3 3 6\n1 3 -1\n1 1 3\n"),
      file("coordinate real hermitian", "3 3 4\n1 1 4\n3 1 -2\n2 2 5\n3 3 6\n"),
      "%MatrixMarket matrix array real symmetric\n3 3\n4\n0\n-2\n5\n0\n6\n",
      file("array real symmetric", "3 3\n4\n0\n-2\n5\n0\n6\n"),
      file("array integer general", "3 3\n4\n0\n-2\n0\n5\n0\n-2\n0\n6\n"),
      std::string("\xEF\xBB\xBF%%MATRIXMARKET Matrix Coordinate REAL Symmetric\r\n\r\n") +
          "3 3 4\r\n1 1 4\r\n3 1 -2\r\n2 2 5\r\n3 3 6\r\n",
      "\n%%matrixmarket matrix array real symmetric\r3 3\r4\r0\r-2\r5\r0\r6\r",
  };
  for (const std::string& text : texts) {
    const SymmetricMatrix matrix = read(text);
    EXPECT_EQ(matrix.n, 3) << text;
    EXPECT_EQ(matrix.values, (std::vector<double>{4, 0, -2, 0, 5, 0, -2, 0, 6})) << text;
  }
}

TEST(MatrixMarket, EverySpellingOfAHermitianMatrix) {
  const std::string texts[] = {
      file("coordinate complex hermitian", "2 2 3\n1 1 4 0\n2 1 2 2\n2 2 11 0\n"),
      file("coordinate complex Hermitian", "2 2 3\n1 1 4 1e-17\n1 2 2 -2\n2 2 11 -0.0\n"),
      file("coordinate complex hermitian", "2 2 4\n1 1 4 0\n2 1 2 0\n2 1 0 2\n2 2 11 0\n"),
      file("coordinate complex general", "2 2 4\n1 1 4 0\n2 1 2 2\n1 2 2 -2\n2 2 11 0\n"),
      file("array complex hermitian", "2 2\n4 0\n2 2\n11 0\n"),
      file("array complex general", "2 2\r\n4 0\r\n2 2\r\n2 -2\r\n11 0\r\n"),
  };
  for (const std::string& text : texts)
    EXPECT_EQ(read(text).numbers(), (std::vector<std::complex<double>>{4, {2, -2}, {2, 2}, 11}))
        << text;
}

TEST(MatrixMarket, RefusalsNameTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "1: the file is empty"},
      {"1,2\n3,4\n", "1: not a Matrix Market file"},
      {std::string("\x1F\x8B\x08\0", 4), "1: this is not plain text"},
      {file("coordinate pattern symmetric", ""), "1: \"pattern\" is not supported"},
      {file("coordinate complex hermitian", "2 2 2\n1 1 4\n2 2 5 0\n"),
       "3: expected row, column, real part and imaginary part"},
      {file("coordinate complex hermitian", "2 2 1\n2 2 5 1\n"),
       "3: the matrix is not Hermitian: entry (2, 2) is (5,1), which is not real"},
      {file("coordinate complex symmetric", "2 2 1\n2 1 5 1\n"),
       "3: the matrix is not Hermitian: entry (2, 1) is (5,1), and the file calls it symmetric"},
      {file("array complex general", "2 2\n4 0\n1 1\n1 1\n5 0\n"),
       "5: the matrix is not Hermitian: entry (1, 2) is (1,1) but entry (2, 1) is (1,1)"},
      {file("array real skew-symmetric", ""), "1: \"skew-symmetric\" is not supported"},
      {symmetric("% note\n"), "2: the file is truncated: it has no size line"},
      {symmetric("2 2 3\n1 1 4\n2 2 5\n"),
       "4: the file is truncated: it ends after 2 of 3 entries"},
      {symmetric("2 2 2\n1 1 4\n2 2"), "4: the file is truncated: expected row, column and value"},
      {file("array real general", "2 2\n1\n0\n0\n"), "5: the file is truncated"},
      {symmetric("2 3 1\n"), "2: the matrix is not square: 2 x 3"},
      {symmetric("0 0 0\n"), "2: the order must be positive"},
      {symmetric("4000000000 4000000000 1\n"), "2: the matrix is too large: order 4000000000"},
      {symmetric("99999999999999999999 99999999999999999999 1\n"),
       "2: \"99999999999999999999\" is too large"},
      {symmetric("2 2 -5\n"), "2: a matrix cannot have -5 entries"},
      {symmetric("2 2 1\n0 1 4\n"), "3: entry (0, 1) lies outside 1 to 2"},
      {symmetric("2 2 1\n1.5 1 4\n"), "3: \"1.5\" is not a whole number"},
      {symmetric("2 2 1\n1 1 4,5\n"), "3: \"4,5\" is not a finite number"},
      {symmetric("2 2 1\n1 1 NaN\n"), "3: \"nan\" is not a finite number"},
      {symmetric("2 2 1\n1 1 4 0\n"),
       "3: expected row, column and value, but the line has 4 fields"},
      {symmetric("2 2 1\n1 1 4\n2 2 5\n"), "4: there are more entries than the 1 declared"},
      {symmetric("2 2 2\n1 1 1e308\n1 1 1e308\n"), "4: the sum for entry (1, 1) is too large"},
      {file("array real general", "2 2\n4\n2\n2.00000000001\n5\n"),
       "5: the matrix is not symmetric"},
      {symmetric("2 2 2\n2 1 1\n1 2 3\n"),
       "4: the matrix is not symmetric: entry (1, 2) is 3 but entry (2, 1) is 1"},
      {file("coordinate real general", "2 2 2\n2 1 1\n2 2 3\n"), "3: the matrix is not symmetric"},
      {file("array real general", "2 2\r\n1\r\n2\r\n3\r\n4\r\n"), "5: the matrix is not symmetric"},
  };
  for (const auto& [text, words] : cases) {
    try {
      read(text);
      ADD_FAILURE() << "accepted: " << text;
    } catch (const std::runtime_error& error) {
      EXPECT_EQ(std::string(error.what()).rfind("m.mtx:" + words, 0), 0) << error.what();
    }
  }
}

TEST(MatrixMarket, UnsignedIntegersAndMoreEntriesThanPlaces) {
  std::string body = "1 1 40\n";
  for (int i = 0; i < 40; ++i) body += "1 1 2\n";
  EXPECT_EQ(read(file("coordinate unsigned-integer general", body)).values,
            std::vector<double>{80});
}

TEST(MatrixMarket, HalvesMayDifferByRoundingsOfTheDiagonal) {
  const std::string cancelled = "2 2\n4e10\n1e-6\n-2e-6\n5e10\n";
  EXPECT_EQ(read(file("array real general", cancelled)).values,
            (std::vector<double>{4e10, 1e-6, 1e-6, 5e10}));
  EXPECT_EQ(read(file("coordinate real general", "2 2 3\n1 1 4\n2 2 5\n1 2 1e-17\n")).values,
            (std::vector<double>{4, 1e-17, 1e-17, 5}));
}

class MatrixMarketFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  // zlib's mode "wT" writes plain text.
  void write(const std::string& text, const char* mode) const {
    gzFile out = gzopen(path.c_str(), mode);
    ASSERT_GT(gzwrite(out, text.data(), static_cast<unsigned>(text.size())), 0);
    ASSERT_EQ(gzclose(out), Z_OK);
  }

  std::string refusal() const {
    try {
      read_matrix_market(path, limit);
    } catch (const std::runtime_error& error) {
      return std::string(error.what()).substr(path.size());
    }
    return "accepted";
  }

  static constexpr std::size_t limit = 1 << 20;
  const std::string path = testing::TempDir() + "kiln-" + std::to_string(getpid()) + ".mtx";
  const std::string small = file("array real symmetric", "2 2\n4\n2\n5\n");
};

TEST_F(MatrixMarketFile, PlainOrGzipIsReadUpToTheLimitAndNoFurther) {
  for (const char* mode : {"w", "wT"}) {
    const std::string padding(limit - small.size(), '\n');
    write(padding + small, mode);
    EXPECT_EQ(read_matrix_market(path, limit).values, (std::vector<double>{4, 2, 2, 5}));
    // The size is refused before any line is parsed.
    write("?" + padding + small, mode);
    EXPECT_EQ(refusal(), ": the file is too large: unpacked, it passes the limit of 1 MiB");
  }
}

TEST_F(MatrixMarketFile, ACutOrDamagedGzipIsRefused) {
  write(small, "w");
  const auto checksum = static_cast<std::streamoff>(std::filesystem::file_size(path)) - 8;
  std::fstream(path).seekp(checksum) << "????";
  EXPECT_EQ(refusal(), ": the gzip file is damaged");
  std::filesystem::resize_file(path, checksum);
  EXPECT_EQ(refusal(), ": the gzip file is truncated");
}

TEST(MatrixMarket, AMissingFileOrAFolderIsRefused) {
  EXPECT_THROW(read_matrix_market("no-such-file.mtx"), std::runtime_error);
  EXPECT_THROW(read_matrix_market("."), std::runtime_error);
}

}  // namespace
}  // namespace kiln::support
