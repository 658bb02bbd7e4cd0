#pragma once

// What one warp does with its slice of a tile. It works in steps of a few rows, as in rows.cuh.

#include <kiln/base/pairwise.hpp>

#include "blocks/vector_loads.cuh"

namespace kiln::cuda::scan {

template <class In, class Out, int PackBytes>
class Slice {
 public:
  using Acc = Accumulator<Out>;
  static constexpr int width = PackBytes / sizeof(Out);
  static constexpr int rows = 64 / PackBytes;
  static constexpr int pitch = warp_size * width;
  static constexpr int step = rows * pitch;
  // Summing keeps no outputs, so it has the registers for four loads, or two of 32 bytes.
  static constexpr int summed_rows = sizeof(In) * width == 32 ? 2 : 4;
  static constexpr int summed_step = summed_rows * pitch;

  using Outputs = Pack<Out, width>;
  // Shared memory for a step's outputs, and a line more that is read but not used.
  using Spare = Outputs[rows * warp_size + 128 / PackBytes];

  // A slice is `size` elements from `first` on, in whole steps.
  __device__ static Acc sum(const Strided<const In, 1>& x, int first, int size) {
    Acc total = 0;
#pragma unroll 1
    for (int at = first; at < first + size; at += summed_step) {
      Pack<In, width> packs[summed_rows];
      load_rows(packs, x, at);
      total += detail::pairwise_sum<summed_rows * width>(
          [&](int i) { return convert<Acc>(packs[i / width].at[i % width]); });
    }
    return warp_sum(total);
  }

  // `p` is the tile, and `carry` the sum of everything before the slice.
  __device__ static void scan(const ScanProblem<In, Out>& p, int first, int size, Acc carry,
                              Spare& spare) {
    const int count = static_cast<int>(p.x.extent[0]);
    if (count == 0 && threadIdx.x == 0 && p.total != nullptr) *p.total = Out{};
    Acc total = 0;
#pragma unroll 1
    for (int at = first; at < min(first + size, count); at += step) {
      Pack<In, width> inputs[rows];
      load_rows(inputs, p.x, at);
      Outputs outputs[rows];
      if (p.total == nullptr) {
        scan_step(p.kind, inputs, outputs, carry, total, [](int, Acc) {});
      } else {
        const int last = count - 1 - at - threadIdx.x % warp_size * width;
        scan_step(p.kind, inputs, outputs, carry, total, [&](int i, Acc through) {
          if (i == last) *p.total = convert<Out>(through);
        });
      }
      store(segment(p.y, at, step), outputs, spare);
    }
  }

 private:
  // `total` is the sum of the slice so far. `observe` sees each element's distance from the lane's
  // first, and its inclusive prefix.
  template <class Observe>
  __device__ static void scan_step(ScanKind kind, const Pack<In, width> (&inputs)[rows],
                                   Outputs (&outputs)[rows], Acc carry, Acc& total,
                                   const Observe& observe) {
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      Acc value[width];
      value[0] = convert<Acc>(inputs[row].at[0]);
#pragma unroll
      for (int e = 1; e < width; ++e) value[e] = value[e - 1] + convert<Acc>(inputs[row].at[e]);
      const Acc before = carry + scan_lanes(value[width - 1], total);
      Acc shifted = before;
#pragma unroll
      for (int e = 0; e < width; ++e) {
        const Acc through = before + value[e];
        outputs[row].at[e] = convert<Out>(kind == ScanKind::inclusive ? through : shifted);
        observe(row * pitch + e, through);
        shifted = through;
      }
    }
  }

  // Returns `total` plus the earlier lanes' values, and adds all the values to `total`.
  __device__ static Acc scan_lanes(Acc value, Acc& total) {
    const int lane = threadIdx.x % warp_size;
#pragma unroll
    for (int reach = 1; reach < warp_size; reach *= 2) {
      const Acc earlier = __shfl_up_sync(all_lanes, value, reach);
      if (lane >= reach) value += earlier;
    }
    // Shifted, not subtracted: an infinity must not reach the elements before it.
    const Acc previous = __shfl_up_sync(all_lanes, value, 1);
    const Acc before = lane == 0 ? total : total + previous;
    total += __shfl_sync(all_lanes, value, warp_size - 1);
    return before;
  }

  // Outputs that are not aligned leave in units of 16 bytes.
  static constexpr int unit_width = 16 / sizeof(Out);
  using Unit = Pack<Out, unit_width>;

  // The unit that starts `skip` elements into a pair of them.
  __device__ static Unit straddling(const Unit* pair, int skip) {
    using Words = Pack<std::uint32_t, 4>;
    const auto low = detail::bit_cast<Words>(pair[0]);
    const auto high = detail::bit_cast<Words>(pair[1]);
    const int bytes = skip * sizeof(Out);
    // By value: a choice between two elements of an array would put it in local memory.
    const auto pick = [&](int bit, std::uint32_t set, std::uint32_t clear) {
      return (bytes & bit) != 0 ? set : clear;
    };
    const auto word = [&](int i) { return i < 4 ? low.at[i] : high.at[i - 4]; };
    const auto by_8 = [&](int i) { return pick(8, word(i + 2), word(i)); };
    const auto by_4 = [&](int i) { return pick(4, by_8(i + 1), by_8(i)); };
    Words moved;
#pragma unroll
    for (int i = 0; i < 4; ++i) moved.at[i] = __funnelshift_r(by_4(i), by_4(i + 1), bytes % 4 * 8);
    return detail::bit_cast<Unit>(moved);
  }

  __device__ static void store_aligned(Out* address, const Outputs& pack) {
    if constexpr (PackBytes == 32) {
      ptx::store_wide(address, detail::bit_cast<Pack<std::uint32_t, 8>>(pack).at);
    } else {
      store_pack(address, pack);
    }
  }

  // Outputs that are not aligned pass through `spare`, so that the stores still fill whole lines.
  __device__ static void store(const Strided<Out, 1>& y, Outputs (&outputs)[rows], Spare& spare) {
    const int lane = threadIdx.x % warp_size;
    const int count = static_cast<int>(y.extent[0]);
    if (count == step && is_packed<width>(y)) {
#pragma unroll
      for (int row = 0; row < rows; ++row)
        store_aligned(y.data + row * pitch + lane * width, outputs[row]);
      return;
    }
    __syncwarp();
#pragma unroll
    for (int row = 0; row < rows; ++row) spare[row * warp_size + lane] = outputs[row];
    __syncwarp();
    const Out* const staged = spare[0].at;
    const auto store_elements = [&](int from, int to) {
#pragma unroll 1
      for (int i = from + lane; i < to; i += warp_size) y(i) = staged[i];
    };
    if (count < step || y.stride[0] != 1) return store_elements(0, count);

    const int head = -reinterpret_cast<std::uintptr_t>(y.data) % 128 / sizeof(Out);
    const int tail = step - (step - head) % unit_width;
    const auto* const units = reinterpret_cast<const Unit*>(spare);
    store_elements(0, head);
#pragma unroll
    for (int row = 0; row < rows * width / unit_width; ++row) {
      const int i = head + row * (warp_size * unit_width) + lane * unit_width;
      const Unit unit = straddling(units + i / unit_width, head % unit_width);
      if (i < tail) store_pack(y.data + i, unit);
    }
    store_elements(tail, step);
  }
};

}  // namespace kiln::cuda::scan
