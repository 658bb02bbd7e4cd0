// Known answers for quantising. Each block holds every value times a scale of its own, so its codes
// are known.

#include <kiln/base/nvfp4_codes.hpp>

#include "runtime/trials.hpp"

namespace kiln::cuda::check {
namespace {

constexpr Index m = 7;
constexpr Index blocks = 150;
constexpr Index k = blocks * nvfp4_block;

// Row-major. Every row has a block with the largest scale.
struct Tensor {
  std::vector<std::uint8_t> values = std::vector<std::uint8_t>(m * k / 2);
  std::vector<std::uint8_t> scales = std::vector<std::uint8_t>(m * blocks);
  std::vector<double> numbers = std::vector<double>(m * k);

  Tensor() {
    for (Index i = 0; i < m * k; ++i) {
      const Index block = i / nvfp4_block;
      const auto code = static_cast<unsigned>(i + block) % 16;
      scales[block] = block % blocks == blocks - 1 ? 0x7E : 1 + scattered(block, 0x7E);
      values[i / 2] |= code << i % 2 * 4;
      numbers[i] = 2 * detail::decode_e2m1(code) * detail::decode_e4m3(scales[block]);
    }
  }

  // Calls `use` with the numbers on the device, in each type.
  template <class Use>
  void for_each_type(Trials& trials, const Use& use) const {
    ops::List<half, bfloat16, float>::for_each([&](auto type) {
      using In = typename decltype(type)::type;
      std::vector<In> x(numbers.size());
      std::transform(numbers.begin(), numbers.end(), x.begin(), detail::convert<In, double>);
      use(Strided<const In, 3>(row_major(trials.upload(x), 1, m, k)));
    });
    trials.release();
  }
};

template <class In>
void try_quantize(Trials& trials, const Tensor& tensor, const Strided<const In, 3>& x) {
  const Answer values = trials.expect(tensor.values);
  const Answer scales = trials.expect(tensor.scales);
  trials.run(
      QuantizeProblem<In>{x,
                          {row_major(static_cast<std::uint8_t*>(values.memory), 1, m, k / 2),
                           row_major(static_cast<std::uint8_t*>(scales.memory), 1, m, blocks),
                           {{2}}}},
      {values, scales});
}

template <class In>
void try_search(Trials& trials, const Strided<const In, 3>& x) {
  const Answer scales = trials.expect(std::vector<float>(m, 2));
  trials.run(GlobalScaleProblem<In>{x, row_major(static_cast<float*>(scales.memory), 1, m)},
             {scales});
}

}  // namespace

template <>
void known_answers<ops::Quantize>(Trials& trials) {
  const Tensor tensor;
  tensor.for_each_type(trials, [&](const auto& x) { try_quantize(trials, tensor, x); });
}

template <>
void known_answers<ops::FindGlobalScale>(Trials& trials) {
  Tensor().for_each_type(trials, [&](const auto& x) { try_search(trials, x); });
}

}  // namespace kiln::cuda::check
