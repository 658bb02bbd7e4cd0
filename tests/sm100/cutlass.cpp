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
// clang-format on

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
      true};
  EXPECT_EQ(describe_byte_product(256), read.bits);
  EXPECT_EQ(read.flaw(), nullptr);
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
}

}  // namespace
}  // namespace kiln::cuda::ptx::tcgen05
