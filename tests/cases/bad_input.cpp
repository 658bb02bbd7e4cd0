#include "cases/fixture.hpp"

namespace kiln::support {
namespace {

// Every argument is cut from one block of memory, which a refused call must leave as it was.
class BadInputFixture : public OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped())
      memory_ = std::make_unique<Array<float, 1>>(target(), std::array<Index, 1>{4096});
  }

  template <class T = float, class... Extents>
  Strided<T, sizeof...(Extents)> at(Index offset, Extents... extents) const {
    return row_major(reinterpret_cast<T*>(memory_->data() + offset), extents...);
  }

  const Array<float, 1>& memory() const { return *memory_; }

  void expect_refused(const AnyProblem& problem, const std::string& words) const {
    memory_->fill(1);
    try {
      target().run(problem, nullptr);
      ADD_FAILURE() << "accepted, in place of: " << words;
    } catch (const std::invalid_argument& error) {
      EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
    EXPECT_EQ(memory_->get(), std::vector<float>(4096, 1));
  }

 private:
  std::unique_ptr<Array<float, 1>> memory_;
};

KILN_SUITE(BadInput, BadInputFixture);

TEST_P(BadInput, Sum) {
  using P = SumProblem<float, float>;
  expect_refused(P{at(0, 10), at(9, 1).data}, "kiln::sum: result(1) overlaps x(10)");
  expect_refused(P{at(0, 10), nullptr}, "result is not allocated");
}

TEST_P(BadInput, Scan) {
  using P = ScanProblem<float, float>;
  constexpr ScanKind kind = ScanKind::exclusive;
  expect_refused(P{kind, at(0, 10), at(100, 11)},
                 "kiln::exclusive_scan: x has 10 elements but y has 11");
  expect_refused(P{kind, at(0, 10), at(1, 10)},
                 "y(10) overlaps x(10) without being the same array");
  expect_refused(P{kind, at(0, 10), at(100, 10), at(105, 1).data}, "total(1) overlaps y(10)");
  expect_refused(P{kind, at(0, 10), {at(100, 1).data, {10}, {0}}}, "make its elements overlap");
  expect_refused(ScanProblem<float, double>{kind, at(0, 10), at<double>(0, 10)}, "overlaps");
}

TEST_P(BadInput, TrsmAndTrmm) {
  using Trsm = TrsmProblem<float>;
  const auto a = at(0, 2, 3, 3);
  expect_refused(Trsm{at(0, 2, 3, 4), at(100, 2, 3, 1)}, "kiln::trsm: a is 3 x 4");
  expect_refused(TrmmProblem<float>{a, at(100, 3, 3, 1)},
                 "kiln::trmm: a holds 2 matrices but b holds 3");
  expect_refused(Trsm{a, at(100, 2, 4, 3)}, "a has 3 rows but b has 4 rows");
  expect_refused(Trsm{a, at(100, 2, 3, 4), Side::right}, "a has 3 rows but b has 4 columns");
  expect_refused(Trsm{a, a}, "b(2, 3, 3) overlaps a(2, 3, 3)");
  expect_refused(Trsm{a, {at(100, 1).data, {2, 3, 1}, {0, 1, 1}}}, "make its elements overlap");
  Trsm mixed{at(0, 1, 1, 13), at(100, 1, 6, 1)};
  mixed.mixed = target().mix({2, 3});
  expect_refused(mixed, "a has 5 rows but b has 6");
}

TEST_P(BadInput, SyrkAndInverse) {
  using Syrk = SyrkProblem<float>;
  using Inverse = CholeskyInverseProblem<float>;
  const auto c = at(0, 2, 3, 3);
  expect_refused(Syrk{at(100, 2, 3, 5), at(0, 2, 3, 4)}, "kiln::syrk: c is 3 x 4");
  expect_refused(Syrk{at(100, 3, 3, 5), c}, "a holds 3 matrices but c holds 2");
  expect_refused(Syrk{at(100, 2, 5, 3), c}, "c has 3 rows but op(a) has 5");
  expect_refused(Syrk{c, c}, "c(2, 3, 3) overlaps op(a)(2, 3, 3)");
  expect_refused(Inverse{at(0, 2, 3, 4), c}, "kiln::cholesky_inverse: l is 3 x 4");
  expect_refused(Inverse{c, at(100, 2, 4, 4)}, "(2, 3, 3) for l but (2, 4, 4) for inverse");
  expect_refused(Inverse{c, transposed(c)}, "without being the same array");
}

TEST_P(BadInput, SolveAndLogdet) {
  using Solve = CholeskySolveProblem<float>;
  const auto l = at(0, 2, 3, 3);
  expect_refused(Solve{at(0, 2, 3, 4), at(100, 2, 3, 1)}, "kiln::cholesky_solve: l is 3 x 4");
  expect_refused(Solve{l, at(100, 3, 3, 1)}, "l holds 2 matrices but b holds 3");
  expect_refused(Solve{l, at(100, 2, 4, 1)}, "l has 3 rows but b has 4");
  expect_refused(Solve{l, at(17, 2, 3, 1)}, "b(2, 3, 1) overlaps l(2, 3, 3)");
  expect_refused(Solve{l, {at(100, 1).data, {2, 3, 1}, {0, 1, 1}}}, "make its elements overlap");
  using Logdet = CholeskyLogdetProblem<float>;
  expect_refused(Logdet{l, at(100, 3)},
                 "kiln::cholesky_logdet: l holds 2 matrices but logdet has 3");
  expect_refused(Logdet{l, at(17, 2)}, "logdet(2) overlaps l");
}

TEST_P(BadInput, ShiftsAndMixedBatches) {
  CholeskyProblem<float> p{at(0, 2, 3, 3), at(0, 2, 3, 3), at<int>(100, 2)};
  p.shift = at(200, 3);
  expect_refused(p, "a holds 2 matrices but shift has 3 entries");
  p.shift = at(17, 2);
  expect_refused(p, "overlaps shift(2)");
  p.shift = {};
  p.mixed = target().mix({2, 3});
  p.a = p.l = at(0, 1, 1, 14);
  expect_refused(p, "a has 14 entries but must be a vector of the mixed batch's 13");
  expect_refused(
      CholeskySolveProblem<float>{at(0, 1, 1, 13), at(100, 1, 6, 1), Triangle::lower, p.mixed},
      "l has 5 rows but b has 6");
}

TEST_P(BadInput, Cholesky) {
  const auto refuse = [&](Strided<float, 3> a, Strided<float, 3> l, Strided<int, 1> info,
                          const char* words) {
    expect_refused(CholeskyProblem<float>{a, l, info, Triangle::lower, OtherTriangle::zero}, words);
  };
  const auto a = at(0, 2, 3, 3);
  refuse(at(0, 2, 3, 4), at(100, 2, 3, 4), at<int>(200, 2), "kiln::cholesky: a is 3 x 4");
  refuse(a, at(100, 2, 4, 4), at<int>(200, 2), "(2, 3, 3) for a but (2, 4, 4) for l");
  refuse(a, at(100, 2, 3, 3), at<int>(200, 5), "a holds 2 matrices but info has 5");
  refuse(a, at(9, 2, 3, 3), at<int>(200, 2), "l(2, 3, 3) overlaps a(2, 3, 3)");
  refuse(a, transposed(a), at<int>(200, 2), "without being the same array");
  refuse(a, at(100, 2, 3, 3), at<int>(117, 2), "info(2) overlaps l");
}

TEST_P(BadInput, Gemm) {
  using P = GemmProblem<float, float>;
  expect_refused(P{at(0, 3, 4), at(100, 5, 6), at(200, 3, 6)},
                 "op(a) is (3, 4), op(b) is (5, 6) and c is (3, 6)");
  expect_refused(P{at(0, 3, 4), at(100, 4, 6), at(200, 2, 6)}, "c is (2, 6)");
  expect_refused(P{at(0, 3, 4), at(100, 4, 6), at(200, 3, 7)}, "c is (3, 7)");
  expect_refused(P{at(0, 3, 4), at(100, 4, 6), at(123, 3, 6)}, "c(3, 6) overlaps op(b)");
}

TEST_P(BadInput, Gemv) {
  using Byte = std::uint8_t;
  const GemvProblem<float> sound{at<Byte>(0, 2, 5, 16), at<Byte>(100, 2, 5, 2),
                                 at<Byte>(200, 2, 16), at<Byte>(300, 2, 2), at(400, 2, 5)};
  const auto refuse = [&](auto member, auto value, const char* words) {
    GemvProblem<float> problem = sound;
    problem.*member = value;
    expect_refused(problem, words);
  };
  using P = GemvProblem<float>;
  refuse(&P::a_values, at<Byte>(0, 2, 5, 12), "k is 24, which is not a multiple of 16");
  refuse(&P::a_scales, at<Byte>(100, 2, 5, 1),
         "a.scales is (2, 5, 1), batch first, but a.values(2, 5, 16) needs (2, 5, 2)");
  refuse(&P::x_values, at<Byte>(200, 2, 8), "x.values is (2, 8)");
  refuse(&P::x_scales, at<Byte>(300, 1, 2), "x.scales is (1, 2)");
  refuse(&P::y, at(400, 2, 4), "y is (2, 4)");
  refuse(&P::y, at(195, 2, 5), "y(2, 5) overlaps x.values");
}

TEST_P(BadInput, GemmWithNvfp4Weights) {
  using Byte = std::uint8_t;
  using P = Nvfp4GemmProblem<half, float>;
  const P sound{
      at<half>(400, 2, 32), {at<Byte>(0, 1, 5, 16), at<Byte>(100, 1, 5, 2), {}}, at(500, 2, 5)};
  const auto refuse = [&](const auto& spoil, const char* words) {
    P problem = sound;
    spoil(problem);
    expect_refused(problem, words);
  };
  refuse([&](P& p) { p.w.values = at<Byte>(0, 1, 5, 12); }, "not a multiple of 16");
  refuse([&](P& p) { p.w.scales = at<Byte>(100, 1, 5, 1); }, "b.scales is (1, 5, 1)");
  refuse([&](P& p) { p.x = at<half>(400, 2, 48); }, "op(a) is (2, 48), the weights b are (5, 32)");
  refuse([&](P& p) { p.y = at(500, 2, 4); }, "c is (2, 4)");
  refuse([&](P& p) { p.y = at(0, 2, 5); }, "overlaps b.values");
}

TEST_P(BadInput, GemvOfACheckpoint) {
  using Byte = std::uint8_t;
  using P = WeightGemvProblem<half, float>;
  const P sound{{at<Byte>(0, 1, 5, 40), at<Byte>(100, 1, 1, 1024), {{}, ScaleLayout::tiled}},
                at<half>(400, 1, 80),
                at(500, 1, 5)};
  const auto refuse = [&](const auto& spoil, const char* words) {
    P problem = sound;
    spoil(problem);
    expect_refused(problem, words);
  };
  refuse([&](P& p) { p.a.scales = at<Byte>(100, 1, 5, 8); },
         "a.scales holds 1 x 40 bytes but a.values(1, 5, 40) needs 1 x 1024 in the tiled layout");
  refuse([&](P& p) { p.a.scales = transposed(at<Byte>(100, 1, 8, 128)); },
         "a.scales is tiled, so it must be flat, or row-major without padding");
  refuse([&](P& p) { p.a.scaling.global.array = at(600, 1, 4); },
         "a.global_scale is (1, 4) but (batch, rows) is (1, 5)");
  refuse([&](P& p) { p.a.scaling.global.array = at(504, 1, 1); },
         "y(1, 5) overlaps a.global_scale");
  refuse([&](P& p) { p.x = at<half>(400, 1, 64); }, "x is (1, 64)");
  refuse([&](P& p) { p.y = at(439, 1, 5); }, "y(1, 5) overlaps x");
}

TEST_P(BadInput, InterleavedArraysAreNotRefused) {
  memory().fill(1);
  const auto columns = transposed(at(0, 3, 2));
  run(ScanProblem<float, float>{ScanKind::inclusive, slice(columns, 0), slice(columns, 1)});
  EXPECT_EQ(download(target(), columns.data, 6), (std::vector<float>{1, 1, 1, 2, 1, 3}));
}

}  // namespace
}  // namespace kiln::support
