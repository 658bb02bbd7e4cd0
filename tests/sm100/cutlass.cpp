// Kiln's descriptors, and the model's reading of them, against CUTLASS's. These need no GPU.

#include <gtest/gtest.h>

#include <cute/arch/util.hpp>

// On a host CUTLASS has no shared memory, so this array plays the part.
namespace cute {
alignas(1024) static char shared_memory[227 * 1024];

static std::uint32_t offset_in_shared(const void* pointer) {
  return static_cast<std::uint32_t>(static_cast<const char*>(pointer) - shared_memory);
}
}  // namespace cute
#define cast_smem_ptr_to_uint offset_in_shared

// clang-format off
#include <cute/tensor.hpp>
#include <cute/atom/copy_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm100.hpp>
#include <cutlass/detail/sm100_blockscaled_layout.hpp>
// clang-format on

#include <kiln/base/nvfp4_array.hpp>

#include "model/decode.hpp"
#include "ptx/tcgen05_descriptors.hpp"

namespace kiln::cuda::ptx::tcgen05 {
namespace {

namespace umma = cute::UMMA;
using cute::half_t;
using cute::Int;
using umma::Major;

template <class T, Major MajorA, Major MajorB, int... Sixteens>
void expect_products(Operands operands, std::integer_sequence<int, Sixteens...> /*widths*/) {
  const std::uint32_t theirs[] = {
      umma::make_instr_desc<T, T, float, 128, 16 * (Sixteens + 1), MajorA, MajorB>().desc_...};
  for (int n = 16; n <= 256; n += 16) {
    const model::Instruction read{theirs[n / 16 - 1]};
    EXPECT_EQ(describe_product(operands, n, MajorA == Major::MN, MajorB == Major::MN), read.bits);
    EXPECT_EQ(read.flaw(), nullptr);
    EXPECT_EQ(read.n(), n);
    EXPECT_EQ(read.is_bfloat16(), operands == Operands::bfloat16);
    EXPECT_EQ(read.transposes(0), MajorA == Major::MN);
    EXPECT_EQ(read.transposes(1), MajorB == Major::MN);
  }
}

template <Major MajorA, Major MajorB>
void expect_products() {
  constexpr auto widths = std::make_integer_sequence<int, 16>{};
  expect_products<half_t, MajorA, MajorB>(Operands::half, widths);
  expect_products<cute::bfloat16_t, MajorA, MajorB>(Operands::bfloat16, widths);
}

TEST(Sm100Cutlass, EveryInstructionDescriptorIsTheSame) {
  expect_products<Major::K, Major::K>();
  expect_products<Major::K, Major::MN>();
  expect_products<Major::MN, Major::K>();
  expect_products<Major::MN, Major::MN>();
}

TEST(Sm100Cutlass, TheDescriptorForBytesIsTheSame) {
  const model::Instruction read{
      umma::make_instr_desc<std::int8_t, std::int8_t, std::int32_t, 128, 256, Major::K, Major::K>()
          .desc_,
      model::Kind::i8};
  EXPECT_EQ(describe_byte_product(256), read.bits);
  EXPECT_EQ(read.flaw(), nullptr);
}

template <int... Steps>
void expect_paired_and_scaled_products(std::integer_sequence<int, Steps...> /*widths*/) {
  using cute::float_e2m1_t;
  const std::uint32_t paired[] = {
      umma::make_instr_desc<half_t, half_t, float, 256, 16 * (Steps + 1), Major::K, Major::MN>()
          .desc_...};
  const std::uint32_t scaled[] = {
      umma::make_instr_desc_block_scaled<float_e2m1_t, float_e2m1_t, float, cutlass::float_ue4m3_t,
                                         128, 16 * (Steps + 1), Major::K, Major::K>()
          .desc_...};
  for (int n = 16; n <= 256; n += 16) {
    EXPECT_EQ(describe_product<2>(Operands::half, n, false, true), paired[n / 16 - 1]);
    EXPECT_EQ(describe_block_scaled_product(n), scaled[n / 16 - 1]);
    const model::Instruction read{scaled[n / 16 - 1], model::Kind::mxf4nvf4};
    EXPECT_EQ(read.flaw(), nullptr);
    EXPECT_EQ(read.n(), n);
  }
  EXPECT_EQ((model::Instruction{paired[15], model::Kind::f16, 2}.flaw()), nullptr);
}

TEST(Sm100Cutlass, TheDescriptorsOfPairsAndOfBlockScalingAreTheSame) {
  expect_paired_and_scaled_products(std::make_integer_sequence<int, 16>{});
}

TEST(Sm100Cutlass, APairsOddBlockHasTheLaterHalfOfEachOperand) {
  using Traits = cute::MMA_Traits<
      cute::SM100_MMA_F16BF16_2x1SM_SS<half_t, half_t, float, 256, 192, Major::K, Major::K>>;
  for (int row = 0; row < 96; ++row) {
    EXPECT_EQ(Traits::ALayout{}(1, row), 128 + row);
    EXPECT_EQ(Traits::BLayout{}(1, row), 96 + row);
    EXPECT_EQ(Traits::CLayout{}(1, row), 128 + row);
  }
}

// CUTLASS's descriptor for 16 columns of a tile of these atoms. The model must find each element
// where CUTLASS keeps it.
template <Major Along, class Atom, int Rows, class Order = cute::Step<Int<1>, Int<2>>>
std::uint64_t described(std::uint32_t address, int k) {
  const auto tile = cute::make_tensor(
      cute::make_smem_ptr(reinterpret_cast<half_t*>(cute::shared_memory + address)),
      cute::tile_to_shape(Atom{}, cute::Shape<Int<Rows>, Int<64>>{}, Order{}));
  const auto part =
      cute::local_tile(tile, cute::Shape<Int<Rows>, Int<16>>{}, cute::make_coord(0, k / 16));
  const model::Matrix read{umma::make_umma_desc<Along>(part), Along == Major::MN};
  EXPECT_EQ(read.flaw(), nullptr);
  int misplaced = 0;
  for (int i = 0; i < Rows * 16; ++i)
    misplaced += read.address(i / 16, i % 16) != cute::offset_in_shared(&part(i / 16, i % 16));
  EXPECT_EQ(misplaced, 0) << std::hex << read.bits;
  return read.bits;
}

template <int Rows>
void expect_gemm_operands() {
  using DepthFirst = cute::Step<Int<2>, Int<1>>;
  for (const std::uint32_t address : {0, 2048, 19456, 190 * 1024}) {
    for (int k = 0; k < 64; k += 16) {
      EXPECT_EQ(describe_swizzled(address, false, k),
                (described<Major::K, umma::Layout_K_SW128_Atom<half_t>, Rows>(address, k)));
      EXPECT_EQ(
          describe_swizzled(address, true, k),
          (described<Major::MN, umma::Layout_MN_SW128_Atom<half_t>, Rows, DepthFirst>(address, k)));
    }
  }
}

TEST(Sm100Cutlass, GemmOperandsHaveTheSameDescriptors) {
  expect_gemm_operands<128>();
  expect_gemm_operands<192>();
  expect_gemm_operands<256>();
}

TEST(Sm100Cutlass, CholeskyOperandsHaveTheSameDescriptors) {
  for (const std::uint32_t address : {1024, 1152, 190 * 1024}) {
    for (int k = 0; k < 64; k += 16) {
      EXPECT_EQ(describe_core_matrices(address + k * 256, 2048, 128),
                (described<Major::K, umma::Layout_K_INTER_Atom<half_t>, 128>(address, k)));
    }
  }
}

// The packed tokens: 8 rows by 16 bytes, down all the tokens and then along k.
TEST(Sm100Cutlass, PackedTokensHaveTheSameDescriptors) {
  EXPECT_EQ(describe_core_matrices(1024 + 48 * 32, 48 * 16, 128),
            (described<Major::K, umma::Layout_K_INTER_Atom<half_t>, 48>(1024, 16)));
}

// So a wrong swizzle field reads in the model what it would on the card.
TEST(Sm100Cutlass, TheModelReadsTheOtherLayoutsToo) {
  described<Major::K, umma::Layout_K_SW32_Atom<half_t>, 128>(1024, 16);
  described<Major::K, umma::Layout_K_SW64_Atom<half_t>, 128>(1024, 16);
  described<Major::MN, umma::Layout_MN_INTER_Atom<half_t>, 128>(1024, 16);
  described<Major::MN, umma::Layout_MN_SW32_Atom<half_t>, 128>(1024, 16);
  described<Major::MN, umma::Layout_MN_SW64_Atom<half_t>, 128>(1024, 16);
}

// CUTLASS's layouts count bits.
template <class Shape, class Load>
void expect_registers(unsigned registers) {
  using Traits = cute::Copy_Traits<Load>;
  for (unsigned i = 0; i < 32 * registers; ++i) {
    const auto bit = typename Traits::DstLayout{}(i % 32, i / 32 * 32);
    const model::Cell cell = Shape::cell(i % 32, i / 32);
    EXPECT_EQ(cell.lane << 16 | cell.column, typename Traits::ValID{}(bit) / 32);
  }
}

TEST(Sm100Cutlass, LoadsFillTheSameRegisters) {
  expect_registers<model::Shape32x32b, cute::SM100_TMEM_LOAD_32dp32b16x>(16);
  expect_registers<model::Shape16x256b, cute::SM100_TMEM_LOAD_16dp256b8x>(32);
  using Store = cute::Copy_Traits<cute::SM100_TMEM_STORE_32dp32b32x>;
  static_assert(std::is_same_v<Store::SrcLayout,
                               cute::Copy_Traits<cute::SM100_TMEM_LOAD_32dp32b32x>::DstLayout>);
  expect_registers<model::Shape32x32b, cute::SM100_TMEM_LOAD_32dp32b32x>(32);
}

// As CUTLASS counts a place in tensor memory: in elements of this many bytes.
template <int Bytes>
int place_of(model::Cell cell, int element) {
  return static_cast<int>(cell.lane << 16 | cell.column) * (4 / Bytes) + element;
}

TEST(Sm100Cutlass, AnOperandInTensorMemoryHasARowInEachLane) {
  using Fragment = umma::tmem_frg_1sm<half_t, half_t, umma::TmemAllocMode::NonInterleaved>;
  const auto a = Fragment::make(cute::Shape<cute::Shape<Int<128>, Int<16>>, Int<1>, Int<1>>{});
  for (unsigned i = 0; i < 128 * 16; ++i) {
    EXPECT_EQ(a.layout()(cute::make_coord(i / 16, i % 16), 0, 0),
              place_of<2>({i / 16, i % 16 / 2}, i % 2));
  }
}

using Scale = cutlass::float_ue4m3_t;
using ScaleTile = cutlass::detail::Sm1xxBlockScaledConfig<16>::SfAtom;

template <int Rows, bool OfA>
auto scales_in_tensor_memory() {
  using Depth = cute::Shape<Int<16>, Int<4>>;
  return umma::tmem_sf_frg<Scale, 16, 1, OfA>::make(
      cute::Shape<cute::Shape<Int<Rows>, Depth>, Int<1>, Int<1>>{});
}

template <int Rows, bool OfA>
void expect_scale_cells() {
  const auto layout = scales_in_tensor_memory<Rows, OfA>().layout();
  for (unsigned i = 0; i < Rows * 16; ++i) {
    const unsigned row = i / 16, quarter = i / 4 % 4, block = i % 4;
    const auto at = cute::make_coord(cute::make_coord(row, quarter), cute::make_coord(0, block));
    EXPECT_EQ(layout(at, 0, 0), place_of<1>(model::scales_cell(row, quarter), block));
  }
}

TEST(Sm100Cutlass, ProductsReadScalesFromTheSameCells) {
  expect_scale_cells<128, true>();
  expect_scale_cells<128, false>();
  expect_scale_cells<256, false>();
}

TEST(Sm100Cutlass, TiledScalesLieAndAreCopiedAlike) {
  constexpr std::uint32_t address = 17 * 1024;
  const model::Matrix tile{describe_scales(address), false};
  EXPECT_EQ(tile.flaw(), nullptr);
  for (int row = 0; row < 128; ++row) {
    const int offset = ScaleTile{}(row, 0);
    EXPECT_EQ(detail::tiled_row_offset(row, 4), offset);
    EXPECT_EQ(ScaleTile{}(row, 3 * 16), offset + 3);
    EXPECT_EQ(model::copied_address(tile, model::scales_cell(row, row % 4)), address + offset);
  }

  using Copy = cute::SM100_UTCCP_4x32dp128bit_1cta;
  const auto to = scales_in_tensor_memory<128, true>();
  // The tile in shared memory, repeated for each quarter of the lanes.
  using Rows = cute::Shape<cute::Shape<Int<32>, Int<4>>, Int<4>>;
  using Steps = cute::Stride<cute::Stride<Int<16>, Int<4>>, Int<0>>;
  const auto from = cute::make_tensor(
      cute::make_smem_ptr(reinterpret_cast<Scale*>(cute::shared_memory + address)),
      cute::Shape<cute::Shape<Rows, cute::Shape<Int<1>, Int<4>>>, Int<1>, Int<1>>{},
      cute::Stride<cute::Stride<Steps, cute::Stride<Int<0>, Int<1>>>, Int<0>, Int<0>>{});
  const auto compact = [](const auto& tensor) {
    return cute::make_tensor(tensor.data(), cute::filter_zeros(tensor.layout()));
  };
  const auto copy = cute::make_utccp_copy(Copy{}, compact(to)).get_slice(0);
  const umma::SmemDescriptor theirs =
      cute::get_utccp_smem_desc_tensor<Copy>(copy.partition_S(compact(from)))(0);
  EXPECT_EQ(describe_scales(address), theirs.desc_);
}

}  // namespace
}  // namespace kiln::cuda::ptx::tcgen05
