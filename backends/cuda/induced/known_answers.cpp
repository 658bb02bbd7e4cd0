// Known answers for the complex operations that are induced from real ones. They are just large
// enough to reach the copies. The real kernels have known answers of their own.

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

using Number = complex<double>;
constexpr Index n = 36;

// n by n, by rows.
struct Square {
  std::vector<Number> entries;

  template <class Entry>
  static Square of(const Entry& entry) {
    Square square;
    for (Index at = 0; at < n * n; ++at) square.entries.push_back(entry(at / n, at % n));
    return square;
  }
  Number operator()(Index i, Index j) const { return entries[i * n + j]; }

  Square adjoint() const {
    return of([&](Index i, Index j) { return detail::conjugate((*this)(j, i)); });
  }
  Square operator*(const Square& other) const {
    return of([&](Index i, Index j) {
      Number sum = 0;
      for (Index k = 0; k < n; ++k) sum += (*this)(i, k) * other(k, j);
      return sum;
    });
  }
  // With zeros above the diagonal.
  Square lower(double factor = 1) const {
    return of([&](Index i, Index j) { return j <= i ? (*this)(i, j) * factor : 0; });
  }
  // Each row's inclusive scan.
  Square scanned() const {
    return *this * of([](Index i, Index j) { return Number(i <= j ? 1 : 0); });
  }
};

Number eighths(Index i, Index j) {
  return {(scattered(2 * (i * n + j), 9) - 4) / 8.0, (scattered(2 * (i * n + j) + 1, 9) - 4) / 8.0};
}

// The identity and one block below it, whose inverse has the other sign there.
Square triangle(double sign = 1) {
  return Square::of([&](Index i, Index j) {
    return i >= n / 2 && j < n / 2 ? eighths(j, i) * (sign / 4) : Number(i == j ? 1 : 0);
  });
}

template <class T>
class Trial {
 public:
  explicit Trial(Trials& trials) : trials_(trials) {}

  Strided<const T, 3> given(const Square& x) const {
    return row_major(trials_.upload(as<T>(x.entries)), 1, n, n);
  }

  // The problem that `make(output)` gives must turn the output from `before` into `after`.
  template <class Make>
  void run(const Square& before, const Square& after, const Make& make) const {
    const auto tolerance = [](Index) { return sizeof(T) == sizeof(Number) ? 1e-13 : 1e-5; };
    const Answer answer = trials_.expect(as<T>(after.entries), tolerance, as<T>(before.entries));
    trials_.run(make(row_major(static_cast<T*>(answer.memory), 1, n, n)), {answer});
    trials_.release();
  }

 private:
  Trials& trials_;
};

const Square& x() {
  static const Square square = Square::of(eighths);
  return square;
}

Square zeros() {
  return Square::of([](Index, Index) { return Number(0); });
}

// The last column of `sums` in the first row, or its first entry alone, and zeros elsewhere.
Square totals(const Square& sums, Index count = n) {
  return Square::of([&](Index i, Index j) { return i == 0 && j < count ? sums(j, n - 1) : 0; });
}

template <class T>
Strided<T, 1> first_row(const Strided<T, 3>& square) {
  return slice(slice(square, 0), 0);
}

template <class T>
void try_one(ops::Trsm /*op*/, const Trial<T>& t) {
  t.run(triangle() * x(), x(), [&](auto b) { return TrsmProblem<T>{t.given(triangle()), b}; });
}

template <class T>
void try_one(ops::Trmm /*op*/, const Trial<T>& t) {
  t.run(x(), x().lower() * x(), [&](auto b) { return TrmmProblem<T>{t.given(x()), b}; });
}

template <class T>
void try_one(ops::Solve /*op*/, const Trial<T>& t) {
  t.run(triangle() * triangle().adjoint() * x(), x(), [&](auto b) {
    return CholeskySolveProblem<T>{t.given(triangle()), b};
  });
}

template <class T>
void try_one(ops::Inverse /*op*/, const Trial<T>& t) {
  t.run(triangle(), triangle(-1).adjoint() * triangle(-1), [&](auto l) {
    return CholeskyInverseProblem<T>{l, l};
  });
}

template <class T>
void try_one(ops::Syrk /*op*/, const Trial<T>& t) {
  t.run(zeros(), (x() * x().adjoint()).lower(), [&](auto c) {
    return SyrkProblem<T>{t.given(x()), c, Triangle::lower, 1, 0, {}, Symmetry::hermitian};
  });
}

template <class T>
void try_one(ops::Update /*op*/, const Trial<T>& t) {
  t.run(zeros(), (x() * x().adjoint()).lower(-1), [&](auto c) {
    const auto a = slice(t.given(x()), 0);
    return UpdateProblem<T>{a, a, slice(c, 0), {0, n}, {0, n}};
  });
}

template <class T>
void try_one(ops::BatchedGemm /*op*/, const Trial<T>& t) {
  t.run(x(), x() * triangle(), [&](auto c) {
    return BatchedGemmProblem<T, T>{t.given(x()), t.given(triangle()), c};
  });
}

template <class T>
void try_one(ops::Gemm /*op*/, const Trial<T>& t) {
  t.run(x(), x().adjoint() * x(), [&](auto c) {
    const auto a = slice(t.given(x()), 0);
    return GemmProblem<T, T>{transposed(a), a, slice(c, 0), 1, 0, {true, false}};
  });
}

template <class T>
void try_one(ops::Sum /*op*/, const Trial<T>& t) {
  t.run(zeros(), totals(x().scanned(), 1), [&](auto out) {
    return SumProblem<T, T>{first_row(t.given(x())), out.data};
  });
}

template <class T>
void try_one(ops::Scan /*op*/, const Trial<T>& t) {
  const Square sums = x().scanned();
  t.run(x(), Square::of([&](Index i, Index j) { return i == 0 ? sums(i, j) : x()(i, j); }),
        [&](auto y) {
          return ScanProblem<T, T>{ScanKind::inclusive, first_row(y), first_row(y)};
        });
}

template <class T>
void try_one(ops::SegmentedSum /*op*/, const Trial<T>& t) {
  t.run(zeros(), totals(x().scanned()), [&](auto out) {
    return SegmentedSumProblem<T, T>{slice(t.given(x()), 0), first_row(out)};
  });
}

template <class T>
void try_one(ops::SegmentedScan /*op*/, const Trial<T>& t) {
  t.run(x(), x().scanned(), [&](auto y) {
    return SegmentedScanProblem<T, T>{ScanKind::inclusive, slice(y, 0), slice(y, 0)};
  });
}

template <class T>
void try_one(ops::Dot /*op*/, const Trial<T>& t) {
  const Square y = triangle();
  const auto term = [&](Index i, Index j) { return detail::conjugate(x()(i, j)) * y(i, j); };
  t.run(zeros(), totals(Square::of(term).scanned()), [&](auto out) {
    return DotProblem<T, T>{slice(t.given(x()), 0), slice(t.given(y), 0), first_row(out)};
  });
}

}  // namespace

template <class Op>
void known_answers(Trials& trials) {
  try_one(Op{}, Trial<complex<float>>(trials));
  try_one(Op{}, Trial<complex<double>>(trials));
}

template void known_answers<ops::Complex<ops::Solve>>(Trials&);
template void known_answers<ops::Complex<ops::Inverse>>(Trials&);
template void known_answers<ops::Complex<ops::Update>>(Trials&);
template void known_answers<ops::Complex<ops::Trsm>>(Trials&);
template void known_answers<ops::Complex<ops::Trmm>>(Trials&);
template void known_answers<ops::Complex<ops::Syrk>>(Trials&);
template void known_answers<ops::Complex<ops::Gemm>>(Trials&);
template void known_answers<ops::Complex<ops::BatchedGemm>>(Trials&);
template void known_answers<ops::Complex<ops::Sum>>(Trials&);
template void known_answers<ops::Complex<ops::Scan>>(Trials&);
template void known_answers<ops::Complex<ops::SegmentedSum>>(Trials&);
template void known_answers<ops::Complex<ops::SegmentedScan>>(Trials&);
template void known_answers<ops::Complex<ops::Dot>>(Trials&);

}  // namespace kiln::cuda::check
