#pragma once

// From C's arrays, whose types and ranks are values, to those of a problem.

#include <kiln.h>

#include <kiln/base/problems.hpp>
#include <kiln/detail/letters.hpp>

namespace kiln::bindings {

// For the statuses that no standard exception stands for.
struct Refusal : std::runtime_error {
  Refusal(kiln_status its_status, const std::string& message)
      : std::runtime_error(message), status(its_status) {}

  kiln_status status;
};

using Numbers = ops::Join<ops::Reals, ops::Complexes>;
using Floating = ops::Join<ops::List<half, bfloat16>, Numbers>;
// In the order of kiln_type.
using Elements =
    ops::Join<Floating, ops::List<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                                  std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>>;

template <class T>
inline constexpr int type_of = Elements::find<std::remove_const_t<T>>() + 1;

std::string name_of_type(int type);

class Arguments : public detail::Checker {
 public:
  explicit Arguments(const char* function) : Checker(function), function_(function) {}

  const char* function() const { return function_; }

  // Calls `use(T{})` for the array's type, which must be one of these.
  template <class... Ts, class Use>
  void among(ops::List<Ts...> /*types*/, const char* name, const kiln_array& array,
             const Use& use) const {
    if (!((array.type == type_of<Ts> && (use(Ts{}), true)) || ...))
      refuse_type(name, array.type, {type_of<Ts>...});
  }

  void require_rank(const char* name, const kiln_array& array, int least, int most) const {
    require(array.rank >= least && array.rank <= most, name, " has rank ", array.rank,
            "; it must be at least ", least, " and at most ", most);
  }

  // An array of a lower rank gains leading extents of 1.
  template <class T, int Rank>
  Strided<T, Rank> take(const char* name, const kiln_array& array, int least_rank = 0,
                        int most_rank = Rank) {
    if (array.type != type_of<T>) refuse_type(name, array.type, std::vector<int>(1, type_of<T>));
    require_rank(name, array, least_rank, most_rank);
    require(reinterpret_cast<std::uintptr_t>(array.data) % alignof(T) == 0, name,
            " is not aligned to ", alignof(T), " bytes");
    Strided<T, Rank> taken{static_cast<T*>(array.data)};
    const int added = Rank - array.rank;
    for (int axis = 0; axis < Rank; ++axis) {
      taken.extent[axis] = axis < added ? 1 : array.extent[axis - added];
      taken.stride[axis] = axis < added ? 0 : array.stride[axis - added];
    }
    input(name, taken);
    writes_ |= !std::is_const_v<T> && taken.size() > 0;
    return taken;
  }

  // An input of rank 2 serves every matrix of a batch.
  template <class T>
  Strided<const T, 3> for_batch(const char* name, const kiln_array& array, Index batch) {
    auto matrices = take<const T, 3>(name, array, 2);
    if (array.rank == 2) matrices.extent[0] = batch;
    return matrices;
  }

  template <class T>
  T number(const char* name, kiln_number value) const {
    if constexpr (detail::is_complex<T>) {
      return {static_cast<detail::Real<T>>(value.re), static_cast<detail::Real<T>>(value.im)};
    } else {
      require(value.im == 0, name, " has the imaginary part ", value.im, " but must be real");
      return static_cast<T>(value.re);
    }
  }

  // As the text that C++ takes.
  std::string letter(const char* name, char given, const char* allowed) const {
    std::string text(1, given);
    detail::require_letter(*this, name, text.c_str(), allowed);
    return text;
  }

  Triangle triangle(char uplo) const {
    return detail::triangle_of(letter("uplo", uplo, detail::triangle_letters).c_str());
  }

  // Whether any output has an element.
  bool writes() const { return writes_; }

  [[noreturn]] void refuse_type(const char* name, int type, const std::vector<int>& wanted) const;

  // Calls `use(In{}, Out{})`, for types of these that `Pair<In, Out>::value` lets go together.
  template <template <class, class> class Pair, class Types, class Use>
  void among_pairs(Types types, const char* in_name, const kiln_array& in, const char* out_name,
                   const kiln_array& out, const Use& use) const {
    among(types, in_name, in, [&](auto in_zero) {
      among(partners<Pair, decltype(in_zero)>(types), out_name, out,
            [&](auto out_zero) { use(in_zero, out_zero); });
    });
  }

 private:
  template <template <class, class> class Pair, class In, class... Outs>
  static auto partners(ops::List<Outs...> /*all*/) {
    return ops::Join<std::conditional_t<Pair<In, Outs>::value, ops::List<Outs>, ops::List<>>...>{};
  }

  const char* function_;
  bool writes_ = false;
};

}  // namespace kiln::bindings
