#pragma once

// From DLPack's arrays to C's. Leading axes are broadcast as in NumPy, and become the batch index
// without a copy. Those that one stride cannot step through are looped over.

#include <kiln.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <vector>

namespace kiln::python {

using Array = nanobind::ndarray<nanobind::ro>;

inline constexpr std::size_t most_operands = 7;
using Addresses = std::array<void*, most_operands>;

struct Operand {
  static constexpr int whole = -1;  // For `own`: it has no batch, and serves every member.

  const char* name;
  const Array& array;  // Not valid if the argument is None.
  int own;  // The last axes, which are not the batch's. Missing ones have an extent of 1.

  int rank() const { return static_cast<int>(array.ndim()); }
  int leading() const { return own == whole || !array.is_valid() ? 0 : std::max(rank() - own, 0); }
  std::int64_t extent(int axis) const { return static_cast<std::int64_t>(array.shape(axis)); }
  std::int64_t stride(int axis) const {
    return extent(axis) > 1 && array.size() > 0 ? array.stride(axis) : std::abs(array.stride(axis));
  }
};

inline int type_of(const Array& array) {
  using Code = nanobind::dlpack::dtype_code;
  constexpr struct {
    Code code;
    int bits;
    kiln_type type;
  } types[] = {
      {Code::Float, 32, KILN_F32},     {Code::Float, 64, KILN_F64},   {Code::Int, 32, KILN_I32},
      {Code::Float, 16, KILN_F16},     {Code::Bfloat, 16, KILN_BF16}, {Code::Complex, 64, KILN_C64},
      {Code::Complex, 128, KILN_C128}, {Code::Int, 8, KILN_I8},       {Code::Int, 16, KILN_I16},
      {Code::Int, 64, KILN_I64},       {Code::Bool, 8, KILN_U8},      {Code::UInt, 8, KILN_U8},
      {Code::UInt, 16, KILN_U16},      {Code::UInt, 32, KILN_U32},    {Code::UInt, 64, KILN_U64}};
  const nanobind::dlpack::dtype given = array.dtype();
  for (const auto& [code, bits, type] : types) {
    if (given.code == static_cast<int>(code) && given.bits == bits && given.lanes == 1) return type;
  }
  return 0;
}

// The last operand is an output, and has the whole batch.
template <std::size_t Count>
class Batch {
  static_assert(Count <= most_operands);

 public:
  using Arrays = std::array<kiln_array, Count>;

  explicit Batch(const Operand (&operands)[Count]) {
    const Operand& output = operands[Count - 1];
    for (int axis = 0; axis < output.leading(); ++axis) add(axis_of(operands, axis));
    const auto key = [](const Axis& axis) { return axis.extent == 0 ? INT64_MAX : axis.extent; };
    std::sort(axes_.begin(), axes_.end(), [&](auto& a, auto& b) { return key(a) > key(b); });
    if (!axes_.empty() && axes_[0].extent == 0) axes_.resize(1);
    for (std::size_t at = 0; at < Count; ++at) {
      const Operand& operand = operands[at];
      if (!operand.array.is_valid()) continue;
      if (operand.leading() > output.leading()) refuse(operand, output);
      first_[at] = member_of(operand);
      bytes_[at] = static_cast<std::int64_t>(operand.array.itemsize());
      if (!axes_.empty() && operand.own != Operand::whole)
        first_[at] = kiln_batch(first_[at], axes_[0].extent, axes_[0].stride[at]);
    }
  }

  // Calls `use(arrays)` on each part of the batch that lies at these addresses, until one fails.
  template <class Use>
  kiln_status for_each(const Addresses& addresses, const Use& use) const {
    Arrays first = first_;
    for (std::size_t at = 0; at < Count; ++at) first[at].data = addresses[at];
    return from_axis(1, first, use);
  }

 private:
  struct Axis {
    std::int64_t extent;
    std::array<std::int64_t, Count> stride;
  };

  [[noreturn]] static void refuse(const Operand& operand, const Operand& output) {
    throw std::invalid_argument("the leading axes of " + std::string(operand.name) +
                                " do not broadcast to those of " + output.name);
  }

  static Axis axis_of(const Operand (&operands)[Count], int number) {
    const Operand& output = operands[Count - 1];
    Axis axis{output.extent(number), {}};
    for (std::size_t at = 0; at < Count; ++at) {
      const int its = number - output.leading() + operands[at].leading();
      if (its < 0 || operands[at].extent(its) == 1) continue;
      if (operands[at].extent(its) != axis.extent) refuse(operands[at], output);
      axis.stride[at] = operands[at].stride(its);
    }
    return axis;
  }

  static kiln_array member_of(const Operand& operand) {
    auto array = kiln_scalar(KILN_U8, nullptr);
    array.type = type_of(operand.array);
    for (int axis = operand.rank() - 1; axis >= operand.leading(); --axis)
      array = kiln_batch(array, operand.extent(axis), operand.stride(axis));
    while (array.rank < operand.own) array = kiln_batch(array, 1, 0);
    return array;
  }

  void add(const Axis& axis) {
    if (axis.extent == 1) return;
    const auto continues = [&](std::int64_t own, std::int64_t before) {
      return own * axis.extent == before;
    };
    if (!axes_.empty() && std::equal(axis.stride.begin(), axis.stride.end(),
                                     axes_.back().stride.begin(), continues)) {
      axes_.back() = {axes_.back().extent * axis.extent, axis.stride};
    } else {
      axes_.push_back(axis);
    }
  }

  template <class Use>
  kiln_status from_axis(std::size_t axis, const Arrays& first, const Use& use) const {
    if (axis >= axes_.size()) return use(first);
    for (std::int64_t index = 0; index < axes_[axis].extent; ++index) {
      Arrays arrays = first;
      for (std::size_t at = 0; at < Count; ++at)
        arrays[at].data =
            static_cast<char*>(first[at].data) + index * axes_[axis].stride[at] * bytes_[at];
      if (const kiln_status status = from_axis(axis + 1, arrays, use)) return status;
    }
    return KILN_SUCCESS;
  }

  std::vector<Axis> axes_;  // The first is Kiln's batch index.
  Arrays first_{};
  std::array<std::int64_t, Count> bytes_{};
};

}  // namespace kiln::python
