#pragma once

// A complex operation is induced from real ones (F. G. Van Zee and T. M. Smith, ACM TOMS 44, 2017).
// Its steps copy parts of complex matrices to real ones, call a real operation, and fold the result
// back. So every backend's real kernels serve it. Free of Kokkos.
//
// Each operation's complex.hpp defines `run(steps, problem)`. A `Machine` has:
//
//   limits                          its `Limits`
//   workspace_bytes(problem)        for a call that is a step
//   run(problem)                    makes that call
//   for_each(label, entries, body)  calls `body(matrix, i, j)` for all the `Entries`, in parallel
//   has_own_kernels                 whether it has `takes(product)` and `run_own(product)`

#include <algorithm>
#include <kiln/base/problems.hpp>

namespace kiln::induced {

using detail::ceil_div;
using detail::conjugate;
using detail::parts_of;
using detail::Real;
namespace ieee = detail::ieee;

// None of them depends on the number of threads, so neither do a result's bits.
struct Limits {
  // Up to these orders, a thread's own complex arithmetic beats the copies.
  Index direct_triangle, direct_product;
  Index side;         // Of the largest block that a real operation takes at once.
  Index group_bytes;  // The scratch memory of the matrices that are taken together.
};

inline constexpr Limits host_limits{4, 4, 512, Index{16} << 20};
inline constexpr Limits gpu_limits{8, 16, 4096, Index{512} << 20};

// The entries of a batch of matrices, in the order in which some array holds them.
struct Entries {
  enum Order { by_rows, by_columns, batch_fastest };

  Index batch, rows, columns;
  Order order = by_rows;
  // A hint that the body does nothing in the other triangle.
  bool is_triangle = false;
  Triangle triangle = Triangle::lower;

  Entries only(Triangle wanted) const { return {batch, rows, columns, order, true, wanted}; }

  template <class T>
  static Entries of(const Strided<T, 3>& x) {
    return {x.extent[0], x.extent[1], x.extent[2], order_of(x)};
  }

  template <class T>
  static Order order_of(Strided<T, 3> x) {
    // One matrix may serve the batch, and a vector's other stride means nothing.
    for (int axis = 0; axis < 3; ++axis)
      x.stride[axis] = x.extent[axis] > 1 && x.stride[axis] != 0 ? x.stride[axis] : INT64_MAX;
    if (detail::is_batch_fastest(x)) return batch_fastest;
    return detail::lies_by_rows(x) ? by_rows : by_columns;
  }

  KILN_FUNCTION Index size() const { return batch * rows * columns; }
  KILN_FUNCTION Index fastest() const {
    return order == by_rows ? columns : order == by_columns ? rows : batch;
  }
  KILN_FUNCTION Index middle() const { return order == by_columns ? columns : rows; }

  template <class Body>
  KILN_FUNCTION void visit(const Body& body, Index slow, Index mid, Index fast) const {
    body(order == batch_fastest ? fast : slow, order == by_columns ? fast : mid,
         order == by_rows      ? fast
         : order == by_columns ? mid
                               : slow);
  }
};

// A GPU moves a number that is aligned to its size in one instruction.
template <class T>
struct __attribute__((may_alias, aligned(2 * sizeof(T)))) AlignedParts {
  T re, im;
};

template <class T>
KILN_FUNCTION complex<T> load(const complex<T>& entry) {
#ifdef KILN_COMPILING_FOR_DEVICE
  if (reinterpret_cast<std::uintptr_t>(&entry) % sizeof(entry) == 0) {
    const auto both = reinterpret_cast<const AlignedParts<T>&>(entry);
    return {both.re, both.im};
  }
#endif
  return entry;
}

template <class T>
KILN_FUNCTION void store(complex<T>& entry, complex<T> value) {
#ifdef KILN_COMPILING_FOR_DEVICE
  if (reinterpret_cast<std::uintptr_t>(&entry) % sizeof(entry) == 0) {
    reinterpret_cast<AlignedParts<T>&>(entry) = {value.re, value.im};
    return;
  }
#endif
  entry = value;
}

// Calls `use(first, count)` on the fewest even blocks of at most `most`, which start at multiples
// of `step`.
template <class Use>
void for_each_block(Index length, Index most, Index step, const Use& use) {
  if (length == 0) return;
  const Index each = ceil_div(ceil_div(length, ceil_div(length, most)), step) * step;
  for (Index first = 0; first < length; first += each) use(first, std::min(each, length - first));
}

// The memory that a call needs.
struct Tally {
  std::size_t own = 0;    // For its copies,
  std::size_t calls = 0;  // and for the calls that are its steps.
  // Whether one of those needs more than an earlier one. A workspace must then grow beforehand: a
  // graph that is being captured would otherwise keep memory that has been freed.
  bool grows = false;
};

// It is passed by value, and what a copy of it takes is free again once that copy has gone.
template <class Machine>
class Steps {
 public:
  // Runs the steps in the memory that a tally has asked for.
  Steps(Machine& machine, void* memory)
      : machine_(&machine), start_(aligned(reinterpret_cast<std::uintptr_t>(memory))) {}
  // Only counts.
  Steps(Machine& machine, Tally& tally) : machine_(&machine), tally_(&tally) {}

  const Limits& limits() const { return machine_->limits; }

  template <class T>
  Strided<T, 3> take(const Entries& entries) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a tally has addresses but no memory.
    T* const data = reinterpret_cast<T*>(start_ + used_);
    used_ = aligned(used_ + entries.size() * sizeof(T));
    if (tally_ != nullptr) tally_->own = std::max(tally_->own, used_ + alignment);
    const Index batch = entries.batch, rows = entries.rows, columns = entries.columns;
    if (entries.order == Entries::by_rows) return row_major(data, batch, rows, columns);
    if (entries.order == Entries::by_columns)
      return transposed(row_major(data, batch, columns, rows));
    return {data, {batch, rows, columns}, {1, batch, batch * rows}};
  }

  template <class Problem>
  void call(const Problem& problem) const {
    if (tally_ == nullptr) return machine_->run(problem);
    const std::size_t bytes = machine_->workspace_bytes(problem);
    tally_->grows |= tally_->calls > 0 && bytes > tally_->calls;
    tally_->calls = std::max(tally_->calls, bytes);
  }

  // Whether a kernel of the machine's own has taken the work.
  template <class Work>
  bool offer([[maybe_unused]] const Work& work) const {
    if constexpr (Machine::has_own_kernels) {
      if (!machine_->takes(work)) return false;
      if (tally_ == nullptr) machine_->run_own(work);
    }
    return Machine::has_own_kernels;
  }

  template <class Body>
  void for_each(const char* label, const Entries& entries, const Body& body) const {
    if (tally_ == nullptr && entries.size() > 0) machine_->for_each(label, entries, body);
  }

  // Calls `use(first, count)` on even groups of a batch whose matrices each take these bytes.
  template <class Use>
  void for_each_group(Index batch, Index bytes, const Use& use) const {
    const Index most = std::max<Index>(1, limits().group_bytes / std::max<Index>(bytes, 1));
    for_each_block(batch, most, 1, use);
  }

 private:
  static constexpr std::uintptr_t alignment = 256;
  static std::uintptr_t aligned(std::uintptr_t at) {
    return (at + alignment - 1) & ~(alignment - 1);
  }

  Machine* machine_;
  Tally* tally_ = nullptr;
  std::uintptr_t start_ = alignment;
  std::size_t used_ = 0;
};

// Blocks start at multiples of this, which makes whole tiles of their real matrices.
inline constexpr Index block_step = 64;

template <class Machine, class Problem>
Tally tally_of(Machine& machine, const Problem& problem) {
  Tally tally;
  run(Steps(machine, tally), problem);
  return tally;
}

template <class Machine, class Problem>
void run_in(Machine& machine, void* memory, const Problem& problem) {
  run(Steps(machine, memory), problem);
}

}  // namespace kiln::induced
