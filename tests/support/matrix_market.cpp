#include "support/matrix_market.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <sstream>
#include <tuple>

#include "support/text_file.hpp"

namespace kiln::support {
namespace {

// The file as lines of lower-case words.
class Lines {
 public:
  Lines(std::istream& text, std::string name) : text_(*text.rdbuf()), name_(std::move(name)) {}

  // Moves to the next line that has any words. A comment counts only if it is wanted.
  bool next(bool want_comment = false) {
    for (std::string line; read_line(line);) {
      ++number_;
      if (number_ == 1 && line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);
      for (char& c : line) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      words_.clear();
      const char* const blanks = " \t\v\f";
      for (std::size_t first = line.find_first_not_of(blanks); first != std::string::npos;) {
        const std::size_t end = line.find_first_of(blanks, first);
        words_.push_back(line.substr(first, end - first));
        first = line.find_first_not_of(blanks, end);
      }
      if (!words_.empty() && (want_comment || words_[0][0] != '%')) return true;
    }
    return false;
  }

  const std::vector<std::string>& words() const { return words_; }
  Index number() const { return std::max<Index>(number_, 1); }

  template <class... Parts>
  [[noreturn]] void fail_at(Index line, const Parts&... cause) const {
    std::ostringstream message;
    message.precision(17);
    ((message << name_ << ':' << line << ": ") << ... << cause);
    throw std::runtime_error(message.str());
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    fail_at(number(), cause...);
  }

  void expect_words(std::size_t count, const char* form) const {
    if (words_.size() == count) return;
    const bool cut = words_.size() < count && at_end_;
    fail(cut ? "the file is truncated: " : "", "expected ", form, ", but the line has ",
         words_.size(), " fields");
  }

  template <class T>
  T number_at(std::size_t position) const {
    std::string word = words_[position];
    if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.erase(0, 1);
    std::replace(word.begin(), word.end(), 'd', 'e');  // Fortran's exponent.
    T value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const std::string shown = words_[position].substr(0, 40);
    if (error == std::errc::result_out_of_range)
      fail('"', shown, "\" is too large or too small to hold");
    if (error != std::errc{} || end != word.data() + word.size() ||
        !std::isfinite(static_cast<double>(value))) {
      fail('"', shown, "\" is not a ", std::is_integral_v<T> ? "whole" : "finite", " number");
    }
    return value;
  }

 private:
  // Takes LF, CRLF and CR alike, and stops early on a file that is not text.
  bool read_line(std::string& line) {
    constexpr std::size_t longest = 1 << 20;
    line.clear();
    for (int c = text_.sbumpc(); c != EOF; c = text_.sbumpc()) {
      if (c == '\r' && text_.sgetc() == '\n') continue;
      if (c == '\n' || c == '\r') return true;
      if (c == '\0' || line.size() == longest) {
        fail_at(number_ + 1,
                "this is not plain text; unpack an archive or any compression but gzip, and save "
                "UTF-16 as UTF-8");
      }
      line += static_cast<char>(c);
    }
    at_end_ = true;
    return !line.empty();
  }

  std::streambuf& text_;
  bool at_end_ = false;
  std::string name_;
  std::vector<std::string> words_;
  Index number_ = 0;
};

struct Header {
  bool coordinate = true;
  bool symmetric = true;    // Whether one triangle stands for both,
  bool conjugates = false;  // and the other is then its conjugate.
  bool is_complex = false;
  Index n = 0;
  Index entries = 0;
};

struct Entry {
  Index row, column, line;
  std::complex<double> value;

  // Sorting by this puts an entry beside its mirror image.
  auto key() const { return std::tuple(std::max(row, column), std::min(row, column), row, line); }
  bool mirrors(const Entry& other) const { return row == other.column && column == other.row; }
};

Header read_header(Lines& lines, Index largest_order) {
  if (!lines.next(true)) lines.fail("the file is empty");
  const std::vector<std::string> banner = lines.words();
  if (banner[0] != "%%matrixmarket" && banner[0] != "%matrixmarket")
    lines.fail("not a Matrix Market file: it must begin with %%MatrixMarket");
  lines.expect_words(5, "\"%%MatrixMarket matrix FORMAT FIELD SYMMETRY\"");
  const auto require = [&](std::size_t position, std::initializer_list<std::string_view> allowed,
                           const char* advice) {
    if (std::find(allowed.begin(), allowed.end(), banner[position]) == allowed.end()) {
      lines.fail('"', banner[position], "\" is not supported; ", advice);
    }
  };
  require(1, {"matrix"}, "the object must be matrix");
  require(2, {"coordinate", "array"}, "the format must be coordinate or array");
  require(3, {"real", "double", "integer", "unsigned-integer", "complex"},
          "the field must be real, integer or complex");
  require(4, {"symmetric", "hermitian", "general"},
          "the symmetry must be symmetric, hermitian or general");

  Header header{banner[2] == "coordinate", banner[4] != "general", banner[4] == "hermitian",
                banner[3] == "complex"};
  if (!lines.next()) lines.fail("the file is truncated: it has no size line");
  lines.expect_words(header.coordinate ? 3 : 2,
                     header.coordinate ? "rows, columns and entries" : "rows and columns");
  const Index n = header.n = lines.number_at<Index>(0);
  const auto columns = lines.number_at<Index>(1);
  if (n != columns) lines.fail("the matrix is not square: ", n, " x ", columns);
  if (n < 1) lines.fail("the order must be positive, not ", n);
  if (header.is_complex)
    largest_order = static_cast<Index>(static_cast<double>(largest_order) / std::sqrt(2));
  if (n > largest_order)
    lines.fail("the matrix is too large: order ", n, ", where memory holds a dense one of ",
               largest_order);
  header.entries = header.coordinate  ? lines.number_at<Index>(2)
                   : header.symmetric ? n * (n + 1) / 2
                                      : n * n;
  if (header.entries < 0) lines.fail("a matrix cannot have ", header.entries, " entries");
  return header;
}

// Sorts the entries by key, and adds up those of one place in the order of their lines.
void assemble(const Lines& lines, std::vector<Entry>& entries) {
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.key() < b.key(); });
  std::size_t kept = 0;
  for (const Entry& e : entries) {
    if (kept == 0 || entries[kept - 1].row != e.row || entries[kept - 1].column != e.column) {
      entries[kept++] = e;
      continue;
    }
    entries[kept - 1].value += e.value;
    if (!std::isfinite(std::abs(entries[kept - 1].value)))
      lines.fail_at(e.line, "the sum for entry (", e.row, ", ", e.column, ") is too large to hold");
  }
  entries.resize(kept);
}

// Nothing of the dense size is allocated until the whole file has proved sound.
std::vector<Entry> read_entries(Lines& lines, const Header& header) {
  std::vector<Entry> entries;
  Index row = 1;
  Index column = 1;
  for (Index count = 0; count < header.entries; ++count) {
    if (!lines.next())
      lines.fail("the file is truncated: it ends after ", count, " of ", header.entries,
                 " entries");
    if (header.coordinate) {
      header.is_complex ? lines.expect_words(4, "row, column, real part and imaginary part")
                        : lines.expect_words(3, "row, column and value");
      row = lines.number_at<Index>(0);
      column = lines.number_at<Index>(1);
      if (std::min(row, column) < 1 || std::max(row, column) > header.n) {
        lines.fail("entry (", row, ", ", column, ") lies outside 1 to ", header.n);
      }
    } else {
      header.is_complex ? lines.expect_words(2, "a real and an imaginary part")
                        : lines.expect_words(1, "one value");
    }
    const std::size_t first = header.coordinate ? 2 : 0;
    entries.push_back({row,
                       column,
                       lines.number(),
                       {lines.number_at<double>(first),
                        header.is_complex ? lines.number_at<double>(first + 1) : 0}});
    if (static_cast<Index>(entries.size()) > 2 * header.n * header.n) assemble(lines, entries);
    if (++row > header.n) {
      ++column;
      row = header.symmetric ? column : 1;
    }
  }
  if (lines.next()) lines.fail("there are more entries than the ", header.entries, " declared");
  assemble(lines, entries);
  return entries;
}

// Takes assembled entries.
void check_symmetry(const Lines& lines, const Header& header, const std::vector<Entry>& entries) {
  std::map<Index, double> roots;
  for (const Entry& e : entries) {
    if (e.row == e.column) roots[e.row] = std::sqrt(std::abs(e.value));
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& e = entries[i];
    const bool paired = i + 1 < entries.size() && e.mirrors(entries[i + 1]);
    if (!paired && header.conjugates && e.row != e.column) continue;
    const bool is_own_mirror = header.symmetric || e.row == e.column;
    const std::complex<double> mirror = paired ? entries[++i].value : is_own_mirror ? e.value : 0;
    // Computing the two halves in different orders leaves them roundings apart. An entry may have
    // cancelled, so the roundings are those of the largest that it could be.
    const double size = std::max(roots[e.row] * roots[e.column], std::abs(e.value));
    if (std::abs(e.value - std::conj(mirror)) <= 1e-12 * size) continue;
    const auto refuse = [&](const char* kind, const auto& value, const auto&... rest) {
      lines.fail_at(std::max(e.line, entries[i].line), "the matrix is not ", kind, ": entry (",
                    e.row, ", ", e.column, ") is ", value, rest...);
    };
    const std::string other =
        " but entry (" + std::to_string(e.column) + ", " + std::to_string(e.row) + ") is ";
    if (!header.is_complex) refuse("symmetric", e.value.real(), other, mirror.real());
    if (e.row == e.column) refuse("Hermitian", e.value, ", which is not real");
    if (!paired && header.symmetric)
      refuse("Hermitian", e.value, ", and the file calls it symmetric");
    refuse("Hermitian", e.value, other, mirror);
  }
}

}  // namespace

std::vector<std::complex<double>> SymmetricMatrix::numbers() const {
  std::vector<std::complex<double>> all(values.begin(), values.end());
  for (std::size_t at = 0; at < imaginary.size(); ++at) all[at].imag(imaginary[at]);
  return all;
}

SymmetricMatrix read_matrix_market(std::istream& text, const std::string& name,
                                   Index largest_order) {
  Lines lines(text, name);
  const Header header = read_header(lines, largest_order);
  const std::vector<Entry> entries = read_entries(lines, header);
  check_symmetry(lines, header, entries);

  SymmetricMatrix matrix{header.n, std::vector<double>(header.n * header.n)};
  const auto a = row_major(matrix.values.data(), header.n, header.n);
  if (header.is_complex) matrix.imaginary.resize(matrix.values.size());
  const auto im = row_major(matrix.imaginary.data(), header.n, header.n);
  for (const Entry& e : entries) {
    const Index i = e.row - 1, j = e.column - 1;
    a(i, j) = a(j, i) = e.value.real();
    if (!header.is_complex || i == j) continue;
    im(i, j) = e.value.imag();
    im(j, i) = -e.value.imag();
  }
  return matrix;
}

SymmetricMatrix read_matrix_market(const std::string& path, std::size_t most_bytes) {
  const auto text = open_text(path, most_bytes);
  std::istream file(text.get());
  constexpr double bytes_per_element = 8 * sizeof(double);
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return read_matrix_market(file, path, static_cast<Index>(std::sqrt(memory / bytes_per_element)));
}

}  // namespace kiln::support
