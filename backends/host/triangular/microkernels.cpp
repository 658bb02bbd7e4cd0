#include "triangular/microkernels.hpp"

// From here on, code is compiled for the instruction set.
#include "simd/begin.hpp"
// These use its vectors.
#include "triangular/halves.hpp"
#include "triangular/interleaved.hpp"

namespace kiln::host {
namespace {

template <class T>
struct Triangles final : TriangularMicrokernels<T> {
  void apply(const Sweep<T>& sweep, bool and_back, const Strided<T, 2>& b, void* work,
             const Operands& next) const override {
    const Index strips =
        work == nullptr ? detail::ceil_div(b.extent[0], ByHalves<T>::narrow_leaf)
                        : b.extent[0] / patch_rows * detail::ceil_div(b.extent[1], panel_width<T>);
    NextTask ahead(next, (and_back ? 2 : 1) * strips);
    ByHalves<T>(sweep, b, work, ahead).apply(0, b.extent[0]);
    if (and_back) ByHalves<T>(sweep.back(), b, work, ahead).apply(0, b.extent[0]);
  }

  void apply_in_lanes(const LeftForm<T>& p, bool and_back, Index first, Index count,
                      void* work) const override {
    const TriangleLanes<T> matrices(p, work);
    for (Index at = first; at < first + count; at += lanes<T>)
      matrices.apply(at, smaller(lanes<T>, first + count - at), and_back);
  }
};

constexpr TriangularFamily family{&object<Triangles<float>>, &object<Triangles<double>>};

}  // namespace

KILN_TARGET_END

template <>
const TriangularFamily& built_for<TriangularFamily, instruction_set>() {
  return family;
}

}  // namespace kiln::host
