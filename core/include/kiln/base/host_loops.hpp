#pragma once

// What the portable path asks of its inner loops on a host, free of Kokkos. Each runs on the
// calling thread and allocates nothing: a `room` is the caller's memory, aligned to a cache line. A
// loop takes any strides unless it says otherwise, and at most about 50 KiB of stack.

#include <cstddef>
#include <kiln/base/problems.hpp>
#include <tuple>

namespace kiln::host {

using Quantized = Nvfp4Array<const std::uint8_t>;

inline constexpr int line_bytes = 64;

// Sizes that every form of the loops accepts.
inline constexpr Index strip_rows = 8;       // A tile's height is best a multiple of this,
inline constexpr Index panel_bytes = 192;    // and its width of this.
inline constexpr Index product_depth = 128;  // The most of k that a tile product takes at once.
inline constexpr Index thin_rows = 16;       // The largest m and n of a thin product,
inline constexpr Index thin_columns = 192;
inline constexpr Index thin_depth = 2048;  // and the most of k that it takes at once.
inline constexpr Index wide_columns = 6;   // Fewer right-hand sides than this are taken one by one,
inline constexpr Index substitution_block =
    96;  // and more in blocks of this many rows and columns.

constexpr Index round_up(Index value, Index step) { return detail::ceil_div(value, step) * step; }

// The bytes of room that loops need.
template <class Acc>
constexpr Index strips_room(Index m) {
  return round_up(m, strip_rows) * product_depth * Index{sizeof(Acc)};
}
template <class Acc>
constexpr Index tile_room(Index m, Index n) {
  return strips_room<Acc>(m) +
         round_up(m, strip_rows) * round_up(n * Index{sizeof(Acc)}, panel_bytes);
}
// In two pieces at least, which bounds the error of a lane's sum.
constexpr Index thin_piece(Index k) { return detail::smaller(thin_depth, round_up(k, 32) / 2); }
template <class Acc>
constexpr Index thin_room(Index m, Index k) {
  return m * (thin_piece(k) * Index{sizeof(Acc)} + line_bytes);
}
constexpr Index factor_room(Index n) { return round_up(n, strip_rows) * (panel_bytes + 8); }
template <class T>
constexpr Index substitution_room() {
  return strips_room<T>(substitution_block);
}
constexpr Index batch_room(Index n) { return n * n * line_bytes; }

template <class In, class Out>
class ProductLoops {
 public:
  // Neither takes a product whose k or alpha is 0.
  virtual void multiply_tile(const GemmProblem<In, Out>& p, void* room) const = 0;
  // b's columns are contiguous.
  virtual void multiply_thin(const GemmProblem<In, Out>& p, void* room) const = 0;

 protected:
  ~ProductLoops() = default;
};

// Both take contiguous vectors, and add in the order of team::sum and team::scan.
template <class T>
class VectorLoops {
 public:
  virtual T sum_chunk(const T* x, Index n) const = 0;
  // Each chunk starts from its carry. Returns the last inclusive sum. With `bypass`, y is written
  // past the caches.
  virtual T scan_chunks(ScanKind kind, const T* x, T* y, Index n, const T* carries,
                        bool bypass) const = 0;

 protected:
  ~VectorLoops() = default;
};

// The diagonal beside a panel's rows. It is often large beside all that is subtracted from it, so
// it is a compensated (Kahan) sum, which owes its `excess`.
template <class T>
struct Diagonal {
  Strided<const T, 1> from;
  Strided<T, 1> to;
  T* excess;
};

// Each reads `from` and writes `to`, which may be the same, and uses lower triangles only.
template <class T>
class CholeskyLoops {
 public:
  virtual int lanes() const = 0;
  // A matrix in each lane. Takes batch_room(n).
  virtual void factor_batch(const CholeskyProblem<T>& p, void* room) const = 0;
  // Factors from + shift·I, and returns info. Takes factor_room(n).
  virtual int factor(const Strided<const T, 2>& from, T shift, const Strided<T, 2>& to,
                     void* room) const = 0;
  // to = from·L⁻ᵀ, and the squares of each of its rows are subtracted from the diagonal. L's order
  // n is a multiple of strip_rows. Takes factor_room(n).
  virtual void solve(const Strided<const T, 2>& l, const Strided<const T, 2>& from,
                     const Strided<T, 2>& to, const Diagonal<T>& diagonal, void* room) const = 0;
  // to = from − a·bᵀ, where j ≤ i + lead. Takes the strips_room of its longer side.
  virtual void update(const Strided<const T, 2>& a, const Strided<const T, 2>& b, Index lead,
                      const Strided<const T, 2>& from, const Strided<T, 2>& to,
                      void* room) const = 0;
  // b ← (L·Lᵀ)⁻¹·b, for at most `substitution_block` columns. Takes substitution_room(), unless
  // they are fewer than `wide_columns`.
  virtual void substitute(const Strided<const T, 2>& l, const Strided<T, 2>& b, Sweeps sweeps,
                          void* room) const = 0;

 protected:
  ~CholeskyLoops() = default;
};

// `Vector` is Quantized, or the Strided of a plain vector. It is decoded once for many rows.
template <class Vector>
class GemvLoops {
 public:
  virtual Index decoded_bytes(Index blocks) const = 0;
  virtual void decode(const Vector& x, Index member, Index blocks, void* room) const = 0;
  // The sums before global scales.
  virtual void multiply_rows(const Quantized& a, Index member, Index first, Index count,
                             const void* decoded, float* sums) const = 0;

 protected:
  ~GemvLoops() = default;
};

// Between float and a 16-bit type.
template <class T>
class ConversionLoops {
 public:
  virtual void widen(const Strided<const T, 1>& from, float* to) const = 0;
  virtual void narrow(const float* from, const Strided<T, 1>& to) const = 0;

 protected:
  ~ConversionLoops() = default;
};

template <class... Parts>
struct LoopSet : std::tuple<const Parts*...> {
  using std::tuple<const Parts*...>::tuple;

  template <class Part>
  const Part& get() const {
    return *std::get<const Part*>(*this);
  }
};

using Loops =
    LoopSet<ProductLoops<half, half>, ProductLoops<half, float>, ProductLoops<bfloat16, bfloat16>,
            ProductLoops<bfloat16, float>, ProductLoops<float, float>, ProductLoops<double, double>,
            VectorLoops<float>, VectorLoops<double>, CholeskyLoops<float>, CholeskyLoops<double>,
            GemvLoops<Quantized>, GemvLoops<Strided<const half, 2>>,
            GemvLoops<Strided<const bfloat16, 2>>, GemvLoops<Strided<const float, 2>>,
            ConversionLoops<half>, ConversionLoops<bfloat16>>;

}  // namespace kiln::host
