#pragma once

// Refinement's passes over its vectors, and the order of its launches.

#include <kiln/base/ieee.hpp>
#include <kiln/ops/refinement/tiles.hpp>

namespace kiln::portable {

// A thread for each entry of x.
struct UpdateSolution {
  detail::RefinementProblem p;

  KOKKOS_INLINE_FUNCTION void operator()(Index at) const {
    const Index vector = at / p.systems.order();
    const Index i = at % p.systems.order();
    const Index matrix = vector / p.systems.columns();
    const Index j = vector % p.systems.columns();
    double& x = p.systems.x(matrix, i, j);
    if (p.step == detail::RefinementStep::correct) {
      x += p.memory.scales(vector) * p.memory.corrections(matrix, i, j);
    } else {
      x = p.step == detail::RefinementStep::start ? 0 : p.systems.b(matrix, i, j);
    }
  }
};

// A thread for each entry of the residual. Its sum is compensated (Knuth's two-sum).
struct SubtractParts {
  detail::RefinementProblem p;

  KOKKOS_INLINE_FUNCTION void operator()(Index at) const {
    using detail::ieee::add;
    using detail::ieee::subtract;
    constexpr int depth = 16;  // Loads in flight.
    const Index vector = at / p.systems.order();
    const Index i = at % p.systems.order();
    const Index count = p.step == detail::RefinementStep::start ? 0 : p.memory.parts.extent[1];
    double sum = p.systems.b(vector / p.systems.columns(), i, vector % p.systems.columns());
    double bound = std::fabs(sum);
    double lost = 0;
    for (Index first = 0; first < count; first += depth) {
      detail::BoundedSum parts[depth] = {};
      KILN_UNROLL
      for (int k = 0; k < depth; ++k) {
        if (first + k < count) parts[k] = p.memory.parts(vector, first + k, i);
      }
      KILN_UNROLL
      for (const detail::BoundedSum& part : parts) {
        const double next = subtract(sum, part.value);
        const double taken = subtract(sum, next);
        lost += add(subtract(sum, add(next, taken)), subtract(taken, part.value));
        sum = next;
        bound += part.bound;
      }
    }
    p.memory.residuals(vector, i) = {add(sum, lost), bound};
  }
};

// Of magnitudes, with a NaN above all.
KOKKOS_INLINE_FUNCTION double larger_magnitude(double a, double b) {
  return detail::ieee::bits_of(a) << 1 > detail::ieee::bits_of(b) << 1 ? a : b;
}

// A team for each vector. It finds the backward errors, and scales the residual into float's range.
struct JudgeResiduals {
  static constexpr int width = 512;
  struct Largest {
    double residual, bound, ratio;

    KOKKOS_INLINE_FUNCTION void raise(const Largest& to) {
      residual = larger_magnitude(residual, to.residual);
      bound = larger_magnitude(bound, to.bound);
      ratio = larger_magnitude(ratio, to.ratio);
    }
  };
  struct Scratch {
    Largest largest[width];
  };

  detail::RefinementProblem p;

  KOKKOS_INLINE_FUNCTION static double ratio(double residual, double bound) {
    if (!detail::ieee::is_finite(residual) || !detail::ieee::is_finite(bound)) return 1;
    return detail::ieee::is_zero(bound) ? 0 : std::fabs(residual) / bound;
  }

  // A normal power of two.
  KOKKOS_INLINE_FUNCTION static double scale_of(double value) {
    const std::uint64_t exponent = detail::ieee::bits_of(value) << 1 >> 53;
    return detail::ieee::from_bits<double>((exponent < 1      ? 1
                                            : exponent > 2045 ? 2045
                                                              : exponent)
                                           << 52);
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index vector,
                                         Scratch& scratch) const {
    const auto n = static_cast<int>(p.systems.order());
    const int lanes = n < width ? n : width;
    const Index matrix = vector / p.systems.columns();
    const auto residuals = slice(p.memory.residuals, vector);
    team::for_each(member, lanes, [&](int lane) {
      Largest own{};
      for (int i = lane; i < n; i += width) {
        const detail::BoundedSum r = residuals(i);
        own.raise({r.value, r.bound, ratio(r.value, r.bound)});
      }
      scratch.largest[lane] = own;
    });
    for (int live = lanes; live > 1; live = (live + 1) / 2) {
      team::for_each(member, live / 2,
                     [&](int i) { scratch.largest[i].raise(scratch.largest[live - 1 - i]); });
    }
    const Largest all = scratch.largest[0];
    const double scale = scale_of(all.residual);
    const double inverse = 1 / scale;
    team::copy_each<width>(
        member, n, [&](int i) { return residuals(i).value; },
        [&](int i, double r) {
          p.memory.corrections(matrix, i, vector % p.systems.columns()) =
              static_cast<float>(r * inverse);
          if (i > 0) return;
          const bool failed =
              p.step == detail::RefinementStep::correct && p.systems.info(matrix) != 0;
          p.memory.scales(vector) = scale;
          p.memory.errors(vector) = {failed ? 1 : ratio(all.residual, all.bound),
                                     failed ? 1 : all.ratio};
        });
  }
};

// One team.
struct FindLargestErrors {
  static constexpr int width = 128;
  struct Scratch {
    detail::BackwardErrors largest[width];
  };

  Strided<detail::BackwardErrors, 1> errors;
  detail::BackwardErrors* largest;

  KOKKOS_INLINE_FUNCTION static detail::BackwardErrors largest_of(const detail::BackwardErrors* all,
                                                                  Index count, int step) {
    detail::BackwardErrors found{};
    for (Index i = 0; i < count; i += step) {
      found = {larger_magnitude(found.normwise, all[i].normwise),
               larger_magnitude(found.componentwise, all[i].componentwise)};
    }
    return found;
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(const Member& member, Index /*only*/,
                                         Scratch& scratch) const {
    const auto lanes = static_cast<int>(detail::smaller(errors.size(), width));
    team::for_each(member, lanes, [&](int lane) {
      scratch.largest[lane] = largest_of(errors.data + lane, errors.size() - lane, width);
    });
    team::for_each(member, 1, [&](int) { *largest = largest_of(scratch.largest, lanes, 1); });
  }
};

template <>
struct Teams<ops::Refinement> : NeedsNoWorkspace {
  template <class Exec>
  static void run(const Exec& exec, const detail::RefinementProblem& p, const Options& options) {
    using Step = detail::RefinementStep;
    const Index entries = p.systems.x.size();
    const LowerTiles tiles(p.systems);
    for_each_thread("kiln::refined_solve::update", exec, options, entries, UpdateSolution{p});
    if (p.step == Step::restart) return;
    if (p.step == Step::start) {
      for_each_task("kiln::refined_solve::narrow", exec, options, tiles.count(),
                    NarrowTiles{tiles, p.systems.a, p.memory.factor});
    } else {
      for_each_task("kiln::refined_solve::symv", exec, options, tiles.count(),
                    MultiplyTiles{tiles, p.systems, p.memory.parts});
    }
    for_each_thread("kiln::refined_solve::residuals", exec, options, entries, SubtractParts{p});
    for_each_task("kiln::refined_solve::errors", exec, options, p.memory.errors.size(),
                  JudgeResiduals{p});
    if (p.step == Step::start) return;
    for_each_task("kiln::refined_solve::largest", exec, options, 1,
                  FindLargestErrors{p.memory.errors, p.largest});
  }
};

}  // namespace kiln::portable
