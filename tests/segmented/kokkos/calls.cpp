// Rows, segments, dot products and flags, on Views as an application has them.

#include "kokkos/views.hpp"

namespace kiln::support {
namespace {

TEST(Views, RowsOfADefaultView) {
  const Instance on;
  const auto x = make_view<Kokkos::View<float**>>({1, 2, 3, 4, 5, 6}, 2, 3);
  const auto y = make_view<Kokkos::View<double**>>({7}, 2, 3);
  const auto results = make_view<Kokkos::View<double*>>({7}, 2);
  sum(on.exec, x, results);
  EXPECT_EQ(values_of(results), (Values{6, 15}));
  dot(on.exec, x, x, results);
  EXPECT_EQ(values_of(results), (Values{14, 77}));
  exclusive_scan(on.exec, x, y, results);
  EXPECT_EQ(values_of(y), (Values{0, 1, 3, 0, 4, 9}));
  EXPECT_EQ(values_of(results), (Values{6, 15}));
}

TEST(Views, ResultsOfRowsMustBeAllocatedEvenIfThereAreNone) {
  const Instance on;
  const Kokkos::View<float**> x("x", 0, 3);
  const Kokkos::View<float*> unallocated;
  EXPECT_THROW(sum(on.exec, x, unallocated), std::invalid_argument);
  EXPECT_THROW(dot(on.exec, x, x, unallocated), std::invalid_argument);
  EXPECT_THROW(inclusive_scan(on.exec, x, x, unallocated), std::invalid_argument);
}

TEST(Views, SegmentsOfAConstRowMap) {
  const Instance on;
  const Kokkos::View<const std::size_t*> offsets =
      make_view<Kokkos::View<std::size_t*>>({0, 0, 3, 4}, 4);
  const auto x = make_view<Kokkos::View<int*>>({1, 2, 4, 8}, 4);
  const auto results = make_view<Kokkos::View<int*>>({7}, 3);
  sum(on.exec, x, Segments{offsets}, results);
  EXPECT_EQ(values_of(results), (Values{0, 7, 8}));
  inclusive_scan(on.exec, x, Segments{offsets}, x);
  EXPECT_EQ(values_of(x), (Values{1, 3, 7, 8}));
  EXPECT_THROW(sum(on.exec, x, Segments{Kokkos::View<int*>()}, results), std::invalid_argument);
}

TEST(Views, ADotProductOfVectorsIsWrittenOrReturned) {
  const Instance on;
  const auto x = make_view<Kokkos::View<half*>>({300, 2}, 4);
  const auto result = make_view<Kokkos::View<float>>({7});
  dot(on.exec, x, x, result);
  EXPECT_EQ(values_of(result), Values{180008});
  EXPECT_EQ(dot(on.exec, x, x), 180008.0F);
  EXPECT_EQ(dot(on.exec, Kokkos::View<float*>("empty", 0), Kokkos::View<float*>("empty", 0)), 0);
}

template <class Flag>
void check_flags() {
  const Instance on;
  const Kokkos::View<Flag*> flags("flags", 300);
  const Kokkos::View<int*> places("places", 300);
  const Kokkos::View<std::int64_t> total("total");
  Kokkos::deep_copy(flags, Flag{1});
  inclusive_scan(on.exec, flags, places);
  EXPECT_EQ(values_of(places).back(), 300);
  exclusive_scan(on.exec, flags, places, total);
  EXPECT_EQ(values_of(places).back(), 299);
  EXPECT_EQ(values_of(total), Values{300});
  EXPECT_EQ(static_cast<int>(sum(on.exec, flags)), 300);
}

TEST(Views, FlagsAreCountedInAWiderType) {
  check_flags<bool>();
  check_flags<std::uint8_t>();
  check_flags<char>();
  check_flags<short>();
}

}  // namespace
}  // namespace kiln::support
