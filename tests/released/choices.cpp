// Prints what every CUDA selector chooses, over a grid of shapes and devices. choices.txt is its
// output. It needs no GPU.

#include <functional>
#include <iostream>
#include <kiln/cuda/cuda.hpp>
#include <map>
#include <set>

namespace {

using namespace kiln;
using cuda::choose;
using cuda::Device;

using Sizes = std::set<Index>;
using Selector = std::function<cuda::Choice(Index size, const Device&)>;

// Selectors look at addresses, but never through them.
template <class T, class... Extents>
auto array(Index byte_offset, Extents... extents) {
  alignas(256) static char memory[256];
  return row_major(reinterpret_cast<T*>(memory + byte_offset), extents...);
}

// Every size up to `dense`, and then those on both sides of 2^k and 3·2^k.
Sizes sizes_up_to(Index largest, Index dense) {
  Sizes sizes;
  for (Index size = 0; size <= dense; ++size) sizes.insert(size);
  for (Index power = 1; power <= largest; power *= 2)
    sizes.insert({power - 1, power, power + 1, 3 * power / 2, 3 * power / 2 + 1});
  return sizes;
}

// The answer at the first size, and at each size where it changes. A reason appears as its hash,
// so that a new one changes no other line.
class Record {
 public:
  void sweep(const std::string& title, const Sizes& sizes, const Selector& select,
             bool with_retirement = false) {
    std::vector<std::pair<std::string, std::string>> groups;  // Devices, and their answers.
    for (const Device& device : devices_) {
      const std::string usual = answers(sizes, select, device);
      add(groups, name_of(device), usual);
      for (int kernel = 0; with_retirement && kernel < cuda::kernel_count; ++kernel) {
        Device impaired = device;
        impaired.retired = cuda::bit_of(static_cast<cuda::KernelId>(kernel));
        const std::string found = answers(sizes, select, impaired);
        if (found != usual) add(groups, name_of(device) + "-" + std::to_string(kernel), found);
      }
    }
    std::cout << title << '\n';
    for (const auto& [devices, found] : groups)
      std::cout << "  " << devices << ':' << found << '\n';
  }

  void print_reasons() const {
    std::cout << "reasons\n";
    for (const auto& [reason, key] : reasons_) std::cout << "  " << key << ' ' << reason << '\n';
  }

 private:
  static std::string name_of(const Device& device) {
    return std::to_string(device.capability) + "/" + std::to_string(device.multiprocessors);
  }

  static void add(std::vector<std::pair<std::string, std::string>>& groups,
                  const std::string& device, const std::string& found) {
    const auto same = std::find_if(groups.begin(), groups.end(),
                                   [&](const auto& group) { return group.second == found; });
    if (same == groups.end()) {
      groups.emplace_back(device, found);
    } else {
      same->first += " " + device;
    }
  }

  std::string spell(const cuda::Choice& choice) {
    constexpr std::string_view prefix = "kiln::cuda::";
    std::string text(choice.kernel);
    if (text.rfind(prefix, 0) == 0) text.erase(0, prefix.size());
    if (choice) text += "#" + std::to_string(choice.variant);
    if (choice.reason.empty()) return text;
    unsigned hash = 0;
    for (const char c : choice.reason) hash = (31 * hash + static_cast<unsigned>(c)) % 9973;
    const std::string key = "[" + std::to_string(hash) + "]";
    reasons_.emplace(choice.reason, key);
    return text + key;
  }

  std::string answers(const Sizes& sizes, const Selector& select, const Device& device) {
    std::string text, last;
    int count = 0;
    for (const Index size : sizes) {
      const std::string answer = spell(select(size, device));
      if (answer == last) continue;
      text += (count > 0 && count % 4 == 0 ? "\n      " : " ") + std::to_string(size) + "=";
      text += last = answer;
      ++count;
    }
    return text;
  }

  std::vector<Device> devices_{{75, 40},  {80, 108},  {86, 84},   {90, 114},
                               {90, 132}, {100, 148}, {103, 148}, {120, 170}};
  std::map<std::string, std::string> reasons_;
};

template <class T>
void record_cholesky(Record& record, const std::string& type) {
  const Sizes orders = sizes_up_to(1 << 22, 300);
  using Change = std::function<void(CholeskyProblem<T>&)>;
  const auto sweep = [&](const std::string& kind, Index batch, const Change& change) {
    const auto select = [&](Index n, const Device& device) {
      const auto a = array<T>(0, batch, n, n);
      CholeskyProblem<T> p{a, a, array<int>(0, batch)};
      change(p);
      return choose(p, device);
    };
    record.sweep("cholesky " + type + ", " + kind + ", by n", orders, select,
                 kind == "fast" && sizeof(T) == 4);
  };
  sweep("one matrix", 1, [](auto&) {});
  sweep("a batch", 1000, [](auto&) {});
  sweep("fast", 4, [](auto& p) { p.accuracy = Accuracy::fast; });
  sweep("batch-fastest", 1000, [](auto& p) { std::swap(p.l.stride[0], p.l.stride[2]); });
  sweep("shifted", 4, [](auto& p) { p.shift = array<T>(0, 4); });
  sweep("skipping", 4, [](auto& p) {
    p.shift = array<T>(0, 4);
    p.unshifted = Unshifted::skip;
  });
  sweep("mixed", 1, [](auto& p) { p.mixed = {nullptr, nullptr, 4, p.a.extent[1]}; });
}

template <class T>
void record_solves(Record& record, const std::string& type) {
  for (const auto& kind : {std::pair(1, Sweeps::both), std::pair(15, Sweeps::both),
                           std::pair(16, Sweeps::both), std::pair(1, Sweeps::forward)}) {
    const auto select = [&](Index n, const Device& device) {
      CholeskySolveProblem<T> p{array<T>(0, 2, n, n), array<T>(0, 2, n, kind.first)};
      p.sweeps = kind.second;
      return choose(p, device);
    };
    record.sweep("solve " + type + (kind.second == Sweeps::both ? "" : " forward") + ", " +
                     std::to_string(kind.first) + " columns, by n",
                 sizes_up_to(1 << 30, 300), select, kind.first == 16 && sizeof(T) == 4);
  }
  const auto logdet = [](Index batch, const Device& device) {
    return choose(CholeskyLogdetProblem<T>{array<T>(0, batch, 8, 8), array<T>(0, batch)}, device);
  };
  record.sweep("logdet " + type + ", by batch", sizes_up_to(Index{1} << 32, 0), logdet,
               sizeof(T) == 4);
  const auto update = [](Index /*size*/, const Device& device) {
    return choose(UpdateProblem<T>{}, device);
  };
  record.sweep("update " + type, {0}, update, sizeof(T) == 4);
}

// "NT" has k contiguous in both operands, "NN" in a alone, and "TN" in neither.
template <class In>
void record_gemm(Record& record, const std::string& type, const std::string& form, Index n, Index k,
                 bool with_retirement = false) {
  const auto select = [&](Index m, const Device& device) {
    const auto a = form[0] == 'N' ? array<In>(0, m, k) : transposed(array<In>(0, k, m));
    const auto b = form[1] == 'N' ? array<In>(0, k, n) : transposed(array<In>(0, n, k));
    return choose(GemmProblem<In, In>{a, b, array<In>(0, m, n)}, device);
  };
  const Sizes rows{0, 1, 16, 64, 70, 128, 136, 192, 208, 240, 256, 972, 1000, 2053, 4096, 8192};
  record.sweep("gemm " + type + " " + form + ", n " + std::to_string(n) + ", k " +
                   std::to_string(k) + ", by m",
               rows, select, with_retirement);
}

// `Vector` is void for one of NVFP4.
template <class Vector>
void record_gemv(Record& record, const std::string& type) {
  for (const Index offset : {0, 16, 8, 4}) {
    const auto select = [&](Index k, const Device& device) {
      const auto values = array<const std::uint8_t>(offset, 1, 64, k / 2);
      const auto scales = array<const std::uint8_t>(0, 1, 64, k / 16);
      const auto y = array<kiln::half>(0, 1, 64);
      if constexpr (std::is_void_v<Vector>) {
        return choose(GemvProblem<kiln::half>{values, scales, array<std::uint8_t>(0, 1, k / 2),
                                              array<std::uint8_t>(0, 1, k / 16), y},
                      device);
      } else {
        return choose(
            WeightGemvProblem<Vector, kiln::half>{{values, scales}, array<Vector>(0, 1, k), y},
            device);
      }
    };
    record.sweep("gemv " + type + " vector, values at byte " + std::to_string(offset) + ", by k",
                 {0, 16, 32, 1024, 1088, 2080, 4096, 4112, Index{1} << 31}, select,
                 offset == 0 && std::is_void_v<Vector>);
  }
}

void record_sum_and_scan(Record& record) {
  const Sizes lengths = sizes_up_to(Index{1} << 44, 0);
  for (const Index offset : {0, 16}) {
    const auto sum = [&](Index n, const Device& device) {
      return choose(SumProblem<float, float>{array<float>(offset, n)}, device);
    };
    record.sweep("sum, x at byte " + std::to_string(offset) + ", by n", lengths, sum, offset == 0);
  }
  const auto scan = [](auto problem) {
    return [problem](Index n, const Device& device) mutable {
      problem.x = problem.y = array<float>(0, n);
      return choose(problem, device);
    };
  };
  record.sweep("scan, by n", lengths, scan(ScanProblem<float, float>{}), true);
  record.sweep("scan with a wider total, by n", lengths, scan(ScanProblem<float, float, double>{}));
}

}  // namespace

int main() {
  std::cout
      << "A device is capability/multiprocessors, and -N says that KernelId N is retired on it.\n"
         "An answer is size=kernel#variant[reason]. Those that repeat the one before are left "
         "out.\n\n";
  Record record;
  record_cholesky<float>(record, "f32");
  record_cholesky<double>(record, "f64");
  record_solves<float>(record, "f32");
  record_solves<double>(record, "f64");
  record_gemm<kiln::half>(record, "f16", "NT", 28672, 4096, true);
  record_gemm<kiln::half>(record, "f16", "TN", 28672, 4096);
  record_gemm<kiln::half>(record, "f16", "NT", 4096, 14336);
  record_gemm<kiln::half>(record, "f16", "NN", 4096, 4096);
  record_gemm<kiln::half>(record, "f16", "NT", 1000, 1000);
  record_gemm<kiln::half>(record, "f16", "NN", 777, 333);
  record_gemm<kiln::half>(record, "f16", "NT", 64, 65536);
  record_gemm<bfloat16>(record, "bf16", "NT", 6144, 4096);
  record_gemm<float>(record, "f32", "NT", 4096, 4096);
  record_gemv<void>(record, "nvfp4");
  record_gemv<kiln::half>(record, "f16");
  record_gemv<bfloat16>(record, "bf16");
  record_gemv<float>(record, "f32");
  record_sum_and_scan(record);
  record.print_reasons();
}
