#pragma once

#include <memory>
#include <streambuf>
#include <string>

namespace kiln::support {

// The text of a plain or gzip file. Opening or reading it throws std::runtime_error as "path:
// cause" if it is damaged or unpacks to more than `most_bytes`. Unless it is a pipe, that is known
// at once.
std::unique_ptr<std::streambuf> open_text(const std::string& path, std::size_t most_bytes);

}  // namespace kiln::support
