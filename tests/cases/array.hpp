#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <utility>

#include "support/buffer.hpp"
#include "support/reference.hpp"

namespace kiln::support {

enum class Layout {
  right,
  left,
  padded_right,  // The pitch is a multiple of 16 elements.
  padded_left,
  strided,     // No index has a stride of 1.
  misaligned,  // As `right`, one element past an aligned address.
};

inline constexpr Layout all_layouts[] = {Layout::right,       Layout::left,    Layout::padded_right,
                                         Layout::padded_left, Layout::strided, Layout::misaligned};

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

// An array in a target's memory. It starts as bytes of 0xFF, which is NaN in every floating type,
// and so do its gaps and a guard zone on each side. Values come and go in row-major order.
template <class T, int Rank>
class Array {
 public:
  Array(const Target& target, const std::array<Index, Rank>& extents, Layout layout = Layout::right)
      : first_(guard + (layout == Layout::misaligned ? 1 : 0)),
        buffer_(target, first_ + arrange(extents, layout) + guard) {
    buffer_.write(0, blank());
  }

  Strided<T, Rank> operator*() const {
    Strided<T, Rank> array = shape_;
    array.data = buffer_.data() + first_;
    return array;
  }
  T* data() const { return (**this).data; }
  Index size() const { return shape_.size(); }

  const Array& set(const std::vector<T>& values) const {
    std::vector<T> memory = blank();
    for_each_element([&](Index i, Index offset) { memory[offset] = values.at(i); });
    buffer_.write(0, memory);
    return *this;
  }
  const Array& fill(double value) const {
    return set(std::vector<T>(size(), from_double<T>(value)));
  }

  // Also fails the test if anything around or between the elements was written.
  std::vector<T> get() const {
    std::vector<T> memory = buffer_.read();
    std::vector<T> values(size());
    const std::vector<T> untouched = blank();
    for_each_element(
        [&](Index i, Index offset) { values[i] = std::exchange(memory[offset], untouched[0]); });
    EXPECT_TRUE(same_bits(memory, untouched)) << "memory outside the array was written";
    return values;
  }
  std::vector<Wide<T>> values() const { return doubles(get()); }

 private:
  static constexpr Index guard = 256;

  // Sets the strides and returns the span.
  Index arrange(const std::array<Index, Rank>& extents, Layout layout) {
    const bool left = layout == Layout::left || layout == Layout::padded_left;
    const bool padded = layout == Layout::padded_left || layout == Layout::padded_right;
    Index stride = layout == Layout::strided ? 3 : 1;
    for (int step = 0; step < Rank; ++step) {
      const int axis = left ? step : Rank - 1 - step;
      shape_.extent[axis] = extents[axis];
      shape_.stride[axis] = stride;
      stride *=
          padded && step == 0 ? (extents[axis] / 16 + 1) * 16 : std::max<Index>(extents[axis], 1);
    }
    return stride;
  }

  std::vector<T> blank() const {
    std::vector<T> memory(buffer_.size());
    std::memset(static_cast<void*>(memory.data()), 0xFF, memory.size() * sizeof(T));
    return memory;
  }

  template <class Visit>
  void for_each_element(const Visit& visit) const {
    const Index length = shape_.extent[Rank - 1];
    for (Index start = 0, count = size(); start < count; start += length) {
      Index offset = first_;
      Index rest = start / length;
      for (int axis = Rank - 2; axis >= 0; rest /= shape_.extent[axis--]) {
        offset += rest % shape_.extent[axis] * shape_.stride[axis];
      }
      for (Index i = 0; i < length; ++i) visit(start + i, offset + i * shape_.stride[Rank - 1]);
    }
  }

  Strided<T, Rank> shape_;
  Index first_;
  Buffer<T> buffer_;
};

}  // namespace kiln::support
