#include "suite/shapes.hpp"

#include <array>
#include <filesystem>

#include "workloads/vectors.hpp"

namespace kiln::perf {
namespace {

std::string joined(std::initializer_list<Index> extents) {
  std::string label;
  for (const Index extent : extents) label += (label.empty() ? "" : "x") + std::to_string(extent);
  return label;
}

template <class T>
std::string type_name() {
  if (std::is_same_v<T, bfloat16>) return "bf16";
  const char* kind = !std::is_integral_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
  return kind + std::to_string(8 * sizeof(T));
}

struct Lister {
  bool gpu, quick;
  std::vector<Shape> shapes{};

  // Of the shape that was added last.
  void compare(const char* on_gpu, const char* on_host, const std::string& range) {
    shapes.back().yardstick = gpu ? on_gpu : on_host;
    shapes.back().range = range;
  }

  template <class T>
  void cholesky(const char* type) {
    using Sizes = std::vector<std::pair<Index, Index>>;
    const auto add = [&](const char* group, const Sizes& sizes) {
      for (const auto& size : sizes) {
        const Index n = size.second;
        const Index batch =
            gpu ? size.first
                : std::min(size.first, std::max<Index>(1, (Index{1} << 32) / (n * n * n)));
        const std::string label = joined({batch, n});
        const bool repeats = !shapes.empty() && shapes.back().label == label;
        if (repeats || (!gpu && n > 5001)) continue;
        std::vector<Role> variants;
        if (gpu && std::is_same_v<T, float> && n > 128) variants.push_back(Role::fast);
        if (gpu && group == std::string_view("application"))
          variants.push_back(Role::batch_fastest);
        const auto make = [=](const Machine& on) {
          return cholesky_workload<T>(on, batch, n, variants);
        };
        shapes.push_back({"cholesky", type, label, group, make, variants});
        compare("cusolver", "lapack", n <= 64 ? "n <= 64" : "n > 64");
        shapes.back().batched = batch > 1;
      }
    };
    if (quick) return add("main", {{4096, 32}, {256, 128}, {4, 1024}});
    add("main", {{4096, 32},
                 {1024, 64},
                 {256, 128},
                 {64, 256},
                 {16, 512},
                 {640, 512},
                 {4, 1024},
                 {60, 1024},
                 {2, 2048},
                 {8, 2048},
                 {1, 4096},
                 {2, 4096},
                 {1, 8192},
                 {1, 16384},
                 {1, 32768}});
    add("application", {{100000, 7}, {50000, 11}, {10000, 30}, {1000, 100}, {30, 777}, {1, 5001}});
  }

  template <class T>
  void mixed(const char* type) {
    struct Mix {
      Index batch;
      int least, most;
      bool logarithmic;
    };
    for (const Mix& mix : {Mix{10000, 4, 32, false},
                           {2000, 4, 128, false},
                           {60, 4, 1000, false},
                           {500, 4, 1000, false},
                           {500, 4, 1000, true}}) {
      if (!gpu && mix.batch == 500) continue;
      const std::string label = joined({mix.batch, mix.least}) + "-" + std::to_string(mix.most) +
                                (mix.logarithmic ? "-log" : "");
      const auto make = [=](const Machine& on) {
        return mixed_workload<T>(on, mix.batch, mix.least, mix.most, mix.logarithmic);
      };
      shapes.push_back({"cholesky", type, label, "mixed", make, {Role::padded}});
      shapes.back().batched = true;
      if (quick) return;
    }
  }

  template <class T>
  void solve(const char* type) {
    const auto add = [&](const char* group, const std::vector<std::array<Index, 3>>& sizes) {
      for (const auto& size : sizes) {
        const Index batch = gpu || size[1] <= 128 ? size[0] : detail::ceil_div(size[0], 10);
        const Index n = gpu ? size[1] : std::min<Index>(size[1], 2048);
        shapes.push_back(
            {"solve", type, joined({batch, n, size[2]}), group,
             [=](const Machine& on) { return solve_workload<T>(on, batch, n, size[2]); }});
        shapes.back().batched = batch > 1;
      }
    };
    if (quick) return add("batched", {{4096, 32, 1}});
    add("batched", {{100000, 7, 1},
                    {50000, 11, 1},
                    {10000, 30, 1},
                    {4096, 32, 1},
                    {1024, 64, 1},
                    {1000, 100, 1},
                    {256, 128, 1}});
    add("single", {{1, 8192, 1}, {1, 8192, 256}});
    add("other", {{640, 512, 1}, {256, 128, 32}, {1, 1024, 1024}});
  }

  void launch() {
    for (const char* function : {"cholesky", "solve", "logdet", "gemm", "gemv", "sum", "scan"}) {
      shapes.push_back({"launch", "tiny", function, function,
                        [=](const Machine& on) { return launch_workload(on, function); }});
    }
  }

  void gemm() {
    const auto add = [&](const char* group, const std::string& label, Index m, Index n, Index k) {
      shapes.push_back({"gemm", "f16", label, group, [=](const Machine& on) {
                          return gemm_workload<half>(on, m, n, k, false);
                        }});
      compare("kokkos-kernels", "sgemm",
              gpu       ? "all"
              : m <= 16 ? "M <= 16"
              : m < 256 ? "16 < M < 256"
                        : "M >= 256");
    };
    const auto add_whole = [&](const char* group, Index m, Index n, Index k) {
      add(group, joined({m, n, k}), m, n, k);
    };
    std::vector<Index> rows = {1, 2, 4, 7, 8, 15, 16, 24, 32, 35, 40, 48, 56, 64, 70};
    for (Index m = 72; m <= 256; m += 8) rows.push_back(m);
    rows.insert(rows.end(), {972, 2053, 2379, 8192});
    if (!gpu) rows = {1, 16, 64, 256, 972};
    if (quick) rows = {16, 256};
    for (const Index m : rows) {
      if (gpu) {
        add("main", std::to_string(m), m, 28672, 4096);
      } else {
        add_whole("main", m, 1792, 4096);
      }
    }
    if (quick) return;
    if (gpu) add_whole("other", 4096, 4096, 4096);
    add_whole("other", 16, 4096, 14336);
    add_whole("other", 128, 6144, 4096);
    add_whole("other", 1000, 1000, 1000);
    if (!gpu) return;
    other_gemm_form<bfloat16>("bf16", false);
    other_gemm_form<half>("f16", true);
  }

  template <class T>
  void other_gemm_form(const char* type, bool column_major) {
    for (const Index m : {1, 16, 64, 128, 192, 256, 972, 2053, 8192}) {
      const auto make = [=](const Machine& on) {
        return gemm_workload<T>(on, m, 28672, 4096, column_major);
      };
      shapes.push_back({"gemm",
                        type,
                        std::to_string(m) + (column_major ? "-column-major" : ""),
                        column_major ? "column-major" : "main",
                        make,
                        {},
                        false});
    }
  }

  template <class X>
  void gemv(const char* type, ScaleLayout layout) {
    for (const auto& size :
         {std::array<Index, 3>{7168, 16384, 1}, {4096, 7168, 8}, {7168, 2048, 4}}) {
      const Index m = gpu ? size[0] : size[0] / 4;
      if (quick && size[2] == 8) continue;
      const char* suffix = layout == ScaleLayout::tiled ? "-tiled" : "";
      shapes.push_back(
          {"gemv", type, joined({m, size[1], size[2]}) + suffix, "main",
           [=](const Machine& on) { return gemv_workload<X>(on, m, size[1], size[2], layout); }});
      compare("limit", "sgemv", "all");
    }
  }

  void gemv() {
    gemv<void>("nvfp4", ScaleLayout::row_major);
    if (quick) return;
    gemv<void>("nvfp4", ScaleLayout::tiled);
    gemv<half>("nvfp4-f16", ScaleLayout::row_major);
    if (!gpu) return;
    gemv<half>("nvfp4-f16", ScaleLayout::tiled);
    gemv<bfloat16>("nvfp4-bf16", ScaleLayout::row_major);
    gemv<bfloat16>("nvfp4-bf16", ScaleLayout::tiled);
    gemv<float>("nvfp4-f32", ScaleLayout::row_major);
  }

  template <class In, class Out>
  Shape vector(const char* operation, Index n, Index offset) const {
    const auto make =
        operation == std::string_view("sum") ? sum_workload<In, Out> : scan_workload<In, Out>;
    Shape shape{operation,
                type_name<In>() + (std::is_same_v<In, Out> ? "" : "-" + type_name<Out>()),
                std::to_string(n) + (offset == 0 ? "" : "-offset"), "main",
                [=](const Machine& on) { return make(on, n, offset); }};
    shape.alone = shape.type != "f32" || offset != 0;
    return shape;
  }

  // On a GPU the largest size also has the other types, and inputs that are not aligned.
  void vectors(const char* operation, Index first, Index last) {
    for (Index n = first; n <= (quick ? 16 * first : last); n *= quick ? 16 : 2)
      shapes.push_back(vector<float, float>(operation, n, 0));
    compare("kokkos", operation == std::string_view("sum") ? "limit" : "kokkos", "the largest");
    if (quick || !gpu) return;
    support::SumTypes::for_each([&](auto types) {
      using In = typename decltype(types)::Input;
      using Out = typename decltype(types)::Output;
      if (!std::is_same_v<In, float> || !std::is_same_v<Out, float>)
        shapes.push_back(vector<In, Out>(operation, last, 0));
      if (std::is_same_v<In, Out>) shapes.push_back(vector<In, Out>(operation, last, 1));
    });
  }
};

}  // namespace

std::vector<Shape> listed_shapes(bool gpu, bool quick) {
  Lister lister{gpu, quick};
  lister.cholesky<float>("f32");
  lister.cholesky<double>("f64");
  lister.mixed<float>("f32");
  lister.mixed<double>("f64");
  lister.solve<float>("f32");
  lister.solve<double>("f64");
  lister.gemm();
  lister.gemv();
  lister.vectors("sum", 1638400, 52428800);
  lister.vectors("scan", 1 << 18, gpu ? 1 << 28 : 1 << 26);
  if (gpu) lister.launch();
  return lister.shapes;
}

std::vector<Shape> file_shapes(const std::string& path) {
  const auto matrix = std::make_shared<support::SymmetricMatrix>(support::read_matrix_market(path));
  const std::string label = std::filesystem::path(path).stem();
  return {{"cholesky", "f32", label, "file",
           [=](const Machine& on) { return cholesky_workload<float>(on, *matrix); }},
          {"cholesky", "f64", label, "file",
           [=](const Machine& on) { return cholesky_workload<double>(on, *matrix); }}};
}

}  // namespace kiln::perf
