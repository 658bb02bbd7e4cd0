#include "induced/rows.hpp"

namespace kiln::cuda {
namespace {

template <class Op>
Table<ops::Complex<Op>> one_row(std::string_view name) {
  static const Row<ops::Complex<Op>> rows[] = {
      {name, since<80>, Induced<Op>::plan, Induced<Op>::launch}};
  return {rows, too_old<ops::Complex<Op>>};
}

}  // namespace

template <>
Table<ops::Complex<ops::Solve>> table() {
  return one_row<ops::Solve>("kiln::cuda::complex_solve");
}

template <>
Table<ops::Complex<ops::Inverse>> table() {
  return one_row<ops::Inverse>("kiln::cuda::complex_inverse");
}

template <>
Table<ops::Complex<ops::Update>> table() {
  return one_row<ops::Update>("kiln::cuda::complex_update");
}

template <>
Table<ops::Complex<ops::Trsm>> table() {
  return one_row<ops::Trsm>("kiln::cuda::complex_trsm");
}

template <>
Table<ops::Complex<ops::Trmm>> table() {
  return one_row<ops::Trmm>("kiln::cuda::complex_trmm");
}

template <>
Table<ops::Complex<ops::Syrk>> table() {
  return one_row<ops::Syrk>("kiln::cuda::complex_syrk");
}

template <>
Table<ops::Complex<ops::Gemm>> table() {
  return one_row<ops::Gemm>("kiln::cuda::complex_gemm");
}

template <>
Table<ops::Complex<ops::BatchedGemm>> table() {
  return one_row<ops::BatchedGemm>("kiln::cuda::complex_batched_gemm");
}

template <>
Table<ops::Complex<ops::Sum>> table() {
  return one_row<ops::Sum>("kiln::cuda::complex_sum");
}

template <>
Table<ops::Complex<ops::Scan>> table() {
  return one_row<ops::Scan>("kiln::cuda::complex_scan");
}

template <>
Table<ops::Complex<ops::SegmentedSum>> table() {
  return one_row<ops::SegmentedSum>("kiln::cuda::complex_segmented_sum");
}

template <>
Table<ops::Complex<ops::SegmentedScan>> table() {
  return one_row<ops::SegmentedScan>("kiln::cuda::complex_segmented_scan");
}

template <>
Table<ops::Complex<ops::Dot>> table() {
  return one_row<ops::Dot>("kiln::cuda::complex_dot");
}

}  // namespace kiln::cuda
