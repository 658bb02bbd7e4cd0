// Known answers for Cholesky: the factor of L·Lᴴ, a solve and the log-determinant, for a
// well-conditioned L whose entries use every bit.

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

constexpr Index batch = 2;
constexpr Index orders[] = {3, 7, 11, 15, 23, 31, 45, 62, 90, 125, 520};

// Relative to the largest entry of its kind. A float product that lost its low words would exceed
// the first.
constexpr double float_tolerance = 1e-5;
constexpr double fast_tolerance = 4e-3;
constexpr double double_tolerance = 1e-13;

// `Wide` is double, real or complex.
template <class Wide>
class Factors {
 public:
  explicit Factors(Index n)
      : n_(n), largest_(0.5 / std::sqrt(n)), l_(batch * n * n), a_(l_.size()) {
    for (Index row = 0; row < batch * n; ++row) {
      const Index i = row % n;
      Wide* const own = &l_[row * n];
      for (Index j = 0; j < i; ++j) own[j] = drawn(row * n + j);
      own[i] = 1;
      for (Index j = 0; j <= i; ++j) {
        Wide sum = 0;
        for (Index k = 0; k <= j; ++k) sum += own[k] * detail::conjugate(l_[(row - i + j) * n + k]);
        a_[row * n + j] = sum;
      }
    }
  }

  // In both layouts, because batch-fastest matrices pass through kernels of their own.
  template <class T>
  void try_as(Trials& trials, Accuracy accuracy, double tolerance) const {
    for (const bool batch_fastest : {false, true}) {
      const Answer l = trials.expect(as<T>(l_), [&](Index at) {
        return tolerance * (at / n_ % n_ == at % n_ ? 1 : largest_);
      });
      const Answer info = trials.expect(std::vector<int>(batch));
      std::vector<T> a(a_.size());
      Strided<T, 3> input = row_major(a.data(), batch, n_, n_);
      if (batch_fastest) input = {a.data(), {batch, n_, n_}, {1, batch, batch * n_}};
      for (Index at = 0; at < input.size(); ++at)
        input(at / n_ / n_, at / n_ % n_, at % n_) = detail::convert<T>(a_[at]);
      input.data = trials.upload(a);
      trials.run(CholeskyProblem<T>{input, row_major(static_cast<T*>(l.memory), batch, n_, n_),
                                    row_major(static_cast<int*>(info.memory), batch),
                                    Triangle::lower, OtherTriangle::zero, accuracy},
                 {info, l});
      trials.release();
    }
    for (const bool mixed : {false, true}) try_shifted_as<T>(trials, accuracy, tolerance, mixed);
  }

  // Shifted and mixed batches have builds of their own. The matrices are given less their shifts.
  // In the mixed batch the first is cut to its leading half, and so is its factor.
  template <class T>
  void try_shifted_as(Trials& trials, Accuracy accuracy, double tolerance, bool mixed) const {
    const std::vector<MixedMember> members =
        mixed_members({static_cast<int>(mixed ? n_ / 2 : n_), static_cast<int>(n_)});
    const std::vector<detail::Real<T>> shifts = {0.5, 0.25};
    std::vector<T> a, factor;
    std::vector<double> within;
    for (const MixedMember& member : members) {
      for (Index i = 0; i < member.order; ++i) {
        for (Index j = 0; j < member.order; ++j) {
          const Index at = (member.index * n_ + i) * n_ + j;
          a.push_back(detail::convert<T>(a_[at] - Wide(i == j ? shifts[member.index] : 0)));
          factor.push_back(detail::convert<T>(l_[at]));
          within.push_back(tolerance * (i == j ? 1 : largest_));
        }
      }
    }
    const Answer l = trials.expect(factor, [&](Index at) { return within[at]; });
    const Answer info = trials.expect(std::vector<int>(batch));
    const auto matrices = [&](T* data) {
      return mixed ? row_major(data, 1, 1, a.size()) : row_major(data, batch, n_, n_);
    };
    const std::vector<MixedMember> sorted = largest_first(members);
    trials.run(
        CholeskyProblem<T>{
            matrices(trials.upload(a)), matrices(static_cast<T*>(l.memory)),
            row_major(static_cast<int*>(info.memory), batch), Triangle::lower, OtherTriangle::zero,
            accuracy, row_major(trials.upload(shifts), batch), Unshifted::factor,
            mixed ? MixedOrders::of(trials.upload(sorted), sorted.data(), batch) : MixedOrders{}},
        {info, l});
    trials.release();
  }

  // For 4·A, whose factor is 2·L. The solution is known, and b is made from it.
  template <class T>
  void try_solves_as(Trials& trials, double tolerance) const {
    const Strided<T, 3> l = doubled<T>(trials);
    const auto within = [&](Index) { return 10 * tolerance; };
    for (const Index columns : {1, 19}) {
      std::vector<T> x(batch * n_ * columns);
      for (std::size_t at = 0; at < x.size(); ++at)
        x[at] = static_cast<T>(scattered(static_cast<Index>(at), 9) - 4) / 4;
      const Answer b = trials.expect(x, within, times_matrix(x, columns));
      trials.run(
          CholeskySolveProblem<T>{l, row_major(static_cast<T*>(b.memory), batch, n_, columns)},
          {b});
    }
    trials.release();
  }

  template <class T>
  void try_logdet_as(Trials& trials, double tolerance) const {
    const Strided<T, 3> l = doubled<T>(trials);
    const auto order = static_cast<double>(n_);
    const Answer logdet =
        trials.expect(std::vector<T>(batch, static_cast<T>(order * std::log(4.0))),
                      [&](Index) { return order * tolerance; });
    trials.run(CholeskyLogdetProblem<T>{l, row_major(static_cast<T*>(logdet.memory), batch)},
               {logdet});
    trials.release();
  }

 private:
  Wide drawn(Index at) const {
    constexpr int steps = 1000000007;
    const auto part = [&](Index place) {
      return largest_ * (2.0 * scattered(place, steps) / steps - 1);
    };
    if constexpr (detail::is_complex<Wide>) {
      return {part(2 * at) / 2, part(2 * at + 1) / 2};
    } else {
      return part(at);
    }
  }

  template <class T>
  Strided<T, 3> doubled(Trials& trials) const {
    std::vector<T> entries(l_.size());
    std::transform(l_.begin(), l_.end(), entries.begin(),
                   [](double entry) { return static_cast<T>(2 * entry); });
    return row_major(trials.upload(entries), batch, n_, n_);
  }

  template <class T>
  std::vector<T> times_matrix(const std::vector<T>& x, Index columns) const {
    const auto a = row_major(a_.data(), batch, n_, n_);
    std::vector<T> b(x.size());
    for (Index at = 0; at < batch * n_ * columns; ++at) {
      const Index matrix = at / columns / n_;
      const Index i = at / columns % n_;
      double sum = 0;
      for (Index j = 0; j < n_; ++j)
        sum += a(matrix, std::max(i, j), std::min(i, j)) *
               x[(matrix * n_ + j) * columns + at % columns];
      b[at] = static_cast<T>(4 * sum);
    }
    return b;
  }

  Index n_;
  double largest_;  // Off the diagonal.
  std::vector<Wide> l_, a_;
};

}  // namespace

template <>
void known_answers<ops::Cholesky>(Trials& trials) {
  for (const Index n : orders) {
    const Factors<double> factors(n);
    factors.try_as<float>(trials, Accuracy::full, float_tolerance);
    factors.try_as<float>(trials, Accuracy::fast, fast_tolerance);
    factors.try_as<double>(trials, Accuracy::full, double_tolerance);
  }
}

template <>
void known_answers<ops::Complex<ops::Cholesky>>(Trials& trials) {
  for (const Index n : {3, 7, 15, 31, 45, 260}) {
    const Factors<complex<double>> factors(n);
    factors.try_as<complex<float>>(trials, Accuracy::full, float_tolerance);
    factors.try_as<complex<double>>(trials, Accuracy::full, double_tolerance);
  }
}

template <>
void known_answers<ops::Solve>(Trials& trials) {
  for (const Index n : orders) {
    const Factors<double> factors(n);
    factors.try_solves_as<float>(trials, float_tolerance);
    factors.try_solves_as<double>(trials, double_tolerance);
  }
}

// A lane sums a small matrix, and a warp a large one, in several steps.
template <>
void known_answers<ops::Logdet>(Trials& trials) {
  for (const Index n : {3, 31, 45, 270}) {
    const Factors<double> factors(n);
    factors.try_logdet_as<float>(trials, float_tolerance);
    factors.try_logdet_as<double>(trials, double_tolerance);
  }
}

}  // namespace kiln::cuda::check
