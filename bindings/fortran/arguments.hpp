#pragma once

// From Fortran's descriptors to C's arrays.

#include <ISO_Fortran_binding.h>
#include <kiln.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <list>
#include <stdexcept>
#include <vector>

namespace kiln::fortran {

using Descriptor = const CFI_cdesc_t*;

inline int type_of(Descriptor d) {
  constexpr std::pair<CFI_type_t, kiln_type> types[] = {
      {CFI_type_float, KILN_F32},         {CFI_type_double, KILN_F64},
      {CFI_type_float_Complex, KILN_C64}, {CFI_type_double_Complex, KILN_C128},
      {CFI_type_int8_t, KILN_I8},         {CFI_type_int16_t, KILN_I16},
      {CFI_type_int32_t, KILN_I32},       {CFI_type_int64_t, KILN_I64}};
  for (const auto& [theirs, ours] : types) {
    if (d->type == theirs) return ours;
  }
  return 0;
}

inline kiln_number number_of(Descriptor d, double absent) {
  if (d == nullptr) return {absent, 0};
  const auto read = [&](auto value) {
    std::memcpy(&value, d->base_addr, sizeof(value));
    return kiln_number{static_cast<double>(std::real(value)),
                       static_cast<double>(std::imag(value))};
  };
  const int type = d->rank == 0 ? type_of(d) : 0;
  if (type == KILN_F32) return read(float{});
  if (type == KILN_F64) return read(double{});
  if (type == KILN_C64) return read(std::complex<float>{});
  if (type == KILN_C128) return read(std::complex<double>{});
  if (type == KILN_I32) return read(std::int32_t{});
  if (type == KILN_I64) return read(std::int64_t{});
  throw std::invalid_argument("kiln: alpha and beta must be real, complex or integer scalars");
}

inline char letter_of(const char* given, char absent) { return given == nullptr ? absent : *given; }

// The arrays of one call. A section that runs backwards goes through a copy.
class Arguments {
 public:
  explicit Arguments(const kiln_options* options)
      : is_on_host_(options == nullptr || options->place != KILN_CUDA) {}

  // Any index after the first `own` is the batch's, and comes first in C.
  kiln_array in(Descriptor d, int own) { return take(d, own, false); }
  kiln_array out(Descriptor d, int own) { return take(d, own, true); }

  const kiln_array* optional_in(Descriptor d, int own) { return optional(d, own, false); }
  const kiln_array* optional_out(Descriptor d, int own) { return optional(d, own, true); }

  void copy_back() {
    for (Copy& copy : copies_) {
      if (copy.is_output)
        copy.move([](char* section, char* own) { return std::pair(section, own); });
    }
  }

 private:
  struct Copy {
    Descriptor section;
    bool is_output;
    std::vector<char> bytes;

    // `to_and_from(in_section, in_copy)` says which way an element goes.
    template <class Order>
    void move(const Order& to_and_from) {
      const std::size_t size = section->elem_len;
      for (std::size_t at = 0; at < bytes.size(); at += size) {
        char* element = static_cast<char*>(section->base_addr);
        auto rest = static_cast<CFI_index_t>(at / size);
        for (int axis = 0; axis < section->rank; rest /= section->dim[axis++].extent)
          element += rest % section->dim[axis].extent * section->dim[axis].sm;
        const auto [to, from] = to_and_from(element, &bytes[at]);
        std::memcpy(to, from, size);
      }
    }
  };

  kiln_array take(Descriptor d, int own, bool is_output) {
    kiln_array array{d->base_addr, type_of(d), d->rank, {}, {}};
    if (d->rank > 3 || array.type == 0) return array;  // The call refuses it.
    const auto size = static_cast<CFI_index_t>(d->elem_len);
    const bool is_direct = std::all_of(d->dim, d->dim + d->rank, [&](const CFI_dim_t& dim) {
      return dim.sm >= 0 && dim.sm % size == 0;
    });
    if (!is_direct && !is_on_host_)
      throw std::invalid_argument("kiln: on a GPU, a section must run forwards by whole elements");
    CFI_index_t count = 1;
    for (int axis = 0; axis < d->rank; ++axis) {
      if (d->dim[axis].extent < 0)
        throw std::invalid_argument("kiln: an assumed-size array needs its last bound");
      const int place = d->rank > own ? (axis + 1) % d->rank : axis;
      array.extent[place] = d->dim[axis].extent;
      array.stride[place] = is_direct ? d->dim[axis].sm / size : count;
      count *= d->dim[axis].extent;
    }
    if (is_direct) return array;
    Copy& copy = copies_.emplace_back(Copy{d, is_output, std::vector<char>(count * size)});
    copy.move([](char* section, char* in_copy) { return std::pair(in_copy, section); });
    array.data = copy.bytes.data();
    return array;
  }

  const kiln_array* optional(Descriptor d, int own, bool is_output) {
    return d == nullptr ? nullptr : &optionals_.emplace_back(take(d, own, is_output));
  }

  bool is_on_host_;
  std::list<Copy> copies_;
  std::list<kiln_array> optionals_;
};

}  // namespace kiln::fortran
