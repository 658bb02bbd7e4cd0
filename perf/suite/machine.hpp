#pragma once

// What the suite needs from the hardware it runs on, and who competes there.

#include <functional>
#include <string>
#include <vector>

#include "support/buffer.hpp"
#include "support/scalars.hpp"

namespace kiln::perf {

using support::AnyProblem;
using support::c128;
using support::c64;
using support::is_complex;
using support::Real;
using support::Target;

struct Workload;
class Machine;

using Call = std::function<void(const AnyProblem&)>;
using Work = std::function<void()>;
using Timer = std::function<double()>;  // Runs something once, and returns the seconds.

enum class Role {
  kiln,
  portable,
  generic,        // Kiln without its hand-written kernels, where a vendor's BLAS may serve it.
  older,          // Kiln as an older device gets it. Only some shapes have these.
  direct,         // Kiln without the refinement or the quantisation that a shape is about.
  fast,           // Kiln's Cholesky in fast mode,
  batch_fastest,  // in the layout of a plain View on CUDA,
  padded,         // and on a mixed batch padded to its largest order. Only some shapes have these.
  vendor,         // Timed in turn with Kiln on a GPU. Its Cholesky is in place and column-major.
  kokkos,
  limit,  // Only moves the bytes.
};

struct Contender {
  std::string operation;
  std::string name;
  Role role;
  std::function<Call(const Workload&)> prepare;
  bool writes_output = true;
  const Target* target = nullptr;  // Kiln's own contenders have one.
  Work wake{};                     // Only if it has threads of its own, as a host's BLAS does.
  bool needs_batch = false;
};

enum class Fill { floats, doubles, halves, bfloats, ints, longs, bytes, scales };

template <class T>
inline constexpr Fill fill_for = std::is_same_v<Real<T>, float>    ? Fill::floats
                                 : std::is_same_v<Real<T>, double> ? Fill::doubles
                                 : std::is_same_v<T, half>         ? Fill::halves
                                 : std::is_same_v<T, bfloat16>     ? Fill::bfloats
                                 : sizeof(T) == 4                  ? Fill::ints
                                                                   : Fill::longs;

// Of a type that Cholesky takes.
template <class T>
inline constexpr const char* name_of = is_complex<T> ? (sizeof(T) == 8 ? "c64" : "c128")
                                                     : (sizeof(T) == 4 ? "f32" : "f64");

// The real operations in one of T.
template <class T>
inline constexpr double operations_in = is_complex<T> ? 4 : 1;

constexpr Index element_bytes(Fill kind) {
  constexpr Index bytes[] = {4, 8, 2, 2, 4, 8, 1, 1};
  return bytes[static_cast<int>(kind)];
}

// Numbers are standard normal. Scales lie between 1/8 and 2, so that a half holds a row's sum, and
// integers between 0 and 7, so that an int holds the sum of 2²⁸.
KILN_FUNCTION void fill_element(Fill kind, void* data, Index i, std::uint64_t seed) {
  const std::uint64_t bits = support::random_bits(seed, i);
  const auto put = [&](auto value) { static_cast<decltype(value)*>(data)[i] = value; };
  if (kind == Fill::bytes) return put(static_cast<std::uint8_t>(bits));
  if (kind == Fill::scales) return put(static_cast<std::uint8_t>(0x20 + bits % 33));
  if (kind == Fill::ints) return put(static_cast<std::int32_t>(bits % 8));
  if (kind == Fill::longs) return put(static_cast<std::int64_t>(bits % 8));
  const double value = support::random_normal(seed, i);
  if (kind == Fill::doubles) put(value);
  if (kind == Fill::floats) put(static_cast<float>(value));
  if (kind == Fill::halves) put(half(static_cast<float>(value)));
  if (kind == Fill::bfloats) put(bfloat16(static_cast<float>(value)));
}

class Machine {
 public:
  explicit Machine(std::unique_ptr<Target> target) : target_(std::move(target)) {}
  virtual ~Machine() = default;

  const Target& target() const { return *target_; }
  bool is_gpu() const { return target_->capability() > 0; }

  virtual std::string description() const = 0;
  virtual void fill(Fill kind, void* data, Index count, std::uint64_t seed) const = 0;
  // a = g·gᴴ/n + 0.01·I for each contiguous matrix of a batch.
  virtual void gram(const float* g, float* a, Index batch, Index n) const = 0;
  virtual void gram(const double* g, double* a, Index batch, Index n) const = 0;
  virtual void gram(const c64* g, c64* a, Index batch, Index n) const = 0;
  virtual void gram(const c128* g, c128* a, Index batch, Index n) const = 0;
  // Downloads `lines` runs of `bytes` each, `pitch` bytes apart.
  virtual void download_lines(void* to, const void* from, Index lines, Index bytes,
                              Index pitch) const = 0;
  virtual void flush_cache() const = 0;
  // Waits until idle threads stop spinning, so that they take no core from other threads.
  virtual void settle() const {}
  // With `as_graph`, a GPU captures the work once and times its replays.
  virtual Timer timer(const Work& work, bool as_graph) const = 0;

  std::vector<Contender> contenders;
  std::vector<std::unique_ptr<Target>> other_targets;  // That contenders run on.

 private:
  std::unique_ptr<Target> target_;
};

// Enters Kiln, on this target, for these operations or else for all.
void add_kiln(Machine& machine, const Target& target, const std::string& name, Role role,
              const std::vector<std::string>& only = {});

// Reads the command line, runs the benchmarks and prints the table. Returns the exit status.
int run_suite(int argc, char** argv, const std::function<std::unique_ptr<Machine>()>& make_machine);

}  // namespace kiln::perf
