#pragma once

#include <algorithm>
#include <vector>

#include "support/target.hpp"

namespace kiln::support {

template <class T>
std::vector<std::remove_const_t<T>> download(const Target& target, T* from, Index count) {
  std::vector<std::remove_const_t<T>> values(count);
  if (count > 0) target.copy(values.data(), from, count * sizeof(T), Direction::download);
  return values;
}

// Contiguous memory of a target, with no copy on the host.
template <class T>
class Buffer {
 public:
  Buffer(const Target& target, Index count)
      : target_(&target), memory_(target.allocate(count * sizeof(T))), count_(count) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  Index size() const { return count_; }
  Strided<T, 1> vector() const { return row_major(data(), count_); }

  void write(Index first, const std::vector<T>& values) const {
    target_->copy(static_cast<void*>(data() + first), static_cast<const void*>(values.data()),
                  values.size() * sizeof(T), Direction::upload);
  }
  std::vector<T> read(Index first, Index count) const {
    return download(*target_, data() + first, count);
  }
  std::vector<T> read() const { return read(0, count_); }

  // Fills the buffer with copies of a pattern that is no longer than it.
  void repeat(const std::vector<T>& pattern) const {
    write(0, pattern);
    for (auto done = static_cast<Index>(pattern.size()); done < count_; done *= 2) {
      target_->copy(data() + done, data(), std::min(done, count_ - done) * sizeof(T),
                    Direction::within);
    }
  }

 private:
  const Target* target_;
  std::shared_ptr<void> memory_;
  Index count_;
};

}  // namespace kiln::support
