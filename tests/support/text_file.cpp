#include "support/text_file.hpp"

#include <zlib.h>

#include <filesystem>
#include <vector>

namespace kiln::support {
namespace {

class ZlibBuffer : public std::streambuf {
 public:
  ZlibBuffer(const std::string& path, std::size_t most_bytes)
      : path_(path), most_bytes_(most_bytes), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_ || std::filesystem::is_directory(path)) fail("cannot be opened as a file");
    if (!std::filesystem::is_regular_file(path)) return;
    // Unpacking is far quicker than parsing.
    while (read_piece() > 0) {
    }
    gzrewind(file_.get());
    bytes_ = 0;
  }

 protected:
  int_type underflow() override {
    const int count = read_piece();
    setg(piece_.data(), piece_.data(), piece_.data() + count);
    return count == 0 ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(path_ + ": " + cause);
  }

  int read_piece() {
    const int count = gzread(file_.get(), piece_.data(), static_cast<unsigned>(piece_.size()));
    int status = Z_OK;
    const char* const message = gzerror(file_.get(), &status);
    if (status == Z_BUF_ERROR) fail("the gzip file is truncated");
    if (status == Z_DATA_ERROR) fail("the gzip file is damaged");
    if (status != Z_OK) throw std::runtime_error(message);
    bytes_ += count;
    if (bytes_ > most_bytes_) {
      fail("the file is too large: unpacked, it passes the limit of " +
           std::to_string(most_bytes_ >> 20) + " MiB");
    }
    return count;
  }

  std::string path_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> piece_ = std::vector<char>(1 << 18);
};

}  // namespace

std::unique_ptr<std::streambuf> open_text(const std::string& path, std::size_t most_bytes) {
  return std::make_unique<ZlibBuffer>(path, most_bytes);
}

}  // namespace kiln::support
