// The reference is the definition of the codes, on an even spread of rows.

#include "suite/nvfp4.hpp"
#include "suite/shapes.hpp"

namespace kiln::perf {
namespace {

using support::doubles;

// About what `find_global_scale` gives for standard normal numbers.
constexpr float global_scale = 0.002F;

template <class In>
Outcome judge_codes(const Machine& machine, const QuantizeProblem<In>& p) {
  const std::vector<Index> rows = spread(p.q.rows(), 100);
  const std::vector<double> x = doubles(download_rows(machine, slice(p.x, 0), rows));
  const std::vector<double> found =
      download_values(machine, {p.q.values, p.q.scales, p.q.scaling}, 0, rows);
  Outcome outcome;
  for (std::size_t first = 0; first < x.size(); first += nvfp4_block) {
    const auto [low, high] = std::minmax_element(&x[first], &x[first] + nvfp4_block);
    const double largest = std::max(-*low, *high);
    const double scale = detail::decode_e4m3(detail::encode_e4m3(largest / (6.0 * global_scale)));
    for (std::size_t i = first; i < first + nvfp4_block; ++i) {
      const double value = detail::decode_e2m1(detail::encode_e2m1(x[i] / (scale * global_scale)));
      outcome.meets_rule = outcome.meets_rule && found[i] == value * scale;
      outcome.error = std::max(outcome.error, std::abs(found[i] * global_scale - x[i]) / largest);
    }
  }
  return outcome;
}

// The scales follow the values in memory, so that `limit` can write them as one range.
template <class In>
Workload quantize_workload(const Machine& machine, Index m, Index k, ScaleLayout layout) {
  Workload w;
  w.input_bytes = m * k * Index{sizeof(In)};
  const Index sets = Workload::sets_for(w.input_bytes);
  const bool tiled = layout == ScaleLayout::tiled;
  const Index width = tiled ? tiled_scale_bytes(m, k) : k / nvfp4_block;
  const Index bytes = m * k / 2 + (tiled ? 1 : m) * width;
  const auto x = w.random<In>(machine, fill_for<In>, sets, m * k);
  const auto q = w.allocate<std::uint8_t>(machine, sets, bytes);
  for (Index set = 0; set < sets; ++set) {
    w.sets.emplace_back(QuantizeProblem<In>{row_major(&x(set, 0), 1, m, k),
                                            {row_major(&q(set, 0), 1, m, k / 2),
                                             row_major(&q(set, m * k / 2), 1, tiled ? 1 : m, width),
                                             {{global_scale}, layout}}});
  }
  w.amount = static_cast<double>(w.input_bytes + bytes);
  w.reset = [&machine, q, bytes] { machine.fill(Fill::bytes, q.data, bytes, 0); };
  w.judge = [&machine, p = std::get<QuantizeProblem<In>>(w.sets[0])](Role) {
    return judge_codes(machine, p);
  };
  return w;
}

Workload search_workload(const Machine& machine, Index m, Index k) {
  Workload w;
  w.input_bytes = m * k * Index{sizeof(half)};
  const Index sets = Workload::sets_for(w.input_bytes);
  const auto x = w.random<half>(machine, Fill::halves, sets, m * k);
  const auto scales = w.allocate<float>(machine, sets, 1);
  for (Index set = 0; set < sets; ++set) {
    w.sets.emplace_back(
        GlobalScaleProblem<half>{row_major(&x(set, 0), 1, m, k), row_major(&scales(set, 0), 1, 1)});
  }
  w.amount = static_cast<double>(w.input_bytes);
  double largest = 0;
  for (const half value : support::download(machine.target(), x.data, m * k))
    largest = std::max(largest, std::abs(support::value_of(value)));
  w.reset = [&machine, scales] { machine.fill(Fill::floats, scales.data, 1, 0); };
  w.judge = [&machine, scales, largest](Role) {
    const float found = support::download(machine.target(), scales.data, 1)[0];
    return Outcome{0, found == static_cast<float>(largest / 2688)};
  };
  return w;
}

template <class In>
void add_quantize(Lister& list, const char* type, Index m,
                  ScaleLayout layout = ScaleLayout::row_major) {
  list.shapes.push_back(
      {"quantize", type, joined({m, 4096}) + (layout == ScaleLayout::tiled ? "-tiled" : ""), "main",
       [=](const Machine& on) { return quantize_workload<In>(on, m, 4096, layout); }});
}

void list_quantize(Lister& list) {
  add_quantize<half>(list, "f16", 4096);
  if (list.quick) return;
  add_quantize<half>(list, "f16", 4096, ScaleLayout::tiled);
  if (list.gpu) add_quantize<half>(list, "f16", 28672);
  list.shapes.push_back({"quantize", "f16", "4096x4096-global-scale", "main",
                         [](const Machine& on) { return search_workload(on, 4096, 4096); }});
  add_quantize<bfloat16>(list, "bf16", 4096);
  add_quantize<float>(list, "f32", 4096);
}

const Operation quantize_operation("quantize", 45, list_quantize);

}  // namespace
}  // namespace kiln::perf
