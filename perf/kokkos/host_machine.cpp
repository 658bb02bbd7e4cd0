#include <chrono>
#include <cstring>
#include <ctime>
#include <kiln/host/backend.hpp>
#include <thread>

#include "kokkos/machine.hpp"
#include "support/lapack.hpp"

namespace kiln::perf {
namespace {

using support::Exec;

// Calls `body(first, count)` on pieces of a range of bytes.
template <class Body>
void in_pieces(Index bytes, const Body& body) {
  constexpr Index piece = 1 << 16;
  in_parallel(detail::ceil_div(bytes, piece),
              [&](Index i) { body(i * piece, std::min(piece, bytes - i * piece)); });
}

template <class T, int Rank>
void read_only(const Strided<T, Rank>& contiguous) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(contiguous.data);
  constexpr Index ahead = 4096;  // The processor does not prefetch across pages by itself.
  const Index size = contiguous.size() * Index{sizeof(T)};
  in_pieces(size, [&](Index first, Index count) {
    // One byte brings in its whole cache line.
    unsigned mixed = 0;
    for (Index i = first; i < first + count; i += 64) {
      __builtin_prefetch(bytes + std::min(i + ahead, size - 1), 0, 2);
      mixed += bytes[i];
    }
    asm volatile("" ::"r"(mixed));
  });
}

template <class T, int Rank>
void copy(const Strided<const T, Rank>& from, const Strided<T, Rank>& to) {
  in_pieces(from.size() * Index{sizeof(T)}, [&](Index first, Index count) {
    std::memcpy(reinterpret_cast<char*>(to.data) + first,
                reinterpret_cast<const char*>(from.data) + first, count);
  });
}

class HostMachine final : public Machine {
 public:
  using Machine::Machine;

  std::string description() const override {
    return std::string("Kokkos ") + Exec::name() + ", " + std::to_string(Exec().concurrency()) +
           " thread(s), " + std::string(host::name_of(host::resolve(Simd::automatic))) +
           " microkernels" + blas_description();
  }

  // Random numbers are slow to draw here, so a long run of them, of prime length, is repeated.
  void fill(Fill kind, void* data, Index count, std::uint64_t seed) const override {
    constexpr Index period = 4194301;
    const Index size = element_bytes(kind);
    in_parallel(std::min(count, period), [&](Index i) { fill_element(kind, data, i, seed); });
    in_parallel(count / period, [&](Index i) {
      const Index first = (i + 1) * period;
      std::memcpy(static_cast<char*>(data) + first * size, data,
                  std::min(period, count - first) * size);
    });
  }

  void gram(const float* g, float* a, Index batch, Index n) const override {
    gram_of(g, a, batch, n);
  }
  void gram(const double* g, double* a, Index batch, Index n) const override {
    gram_of(g, a, batch, n);
  }
  void gram(const c64* g, c64* a, Index batch, Index n) const override { gram_of(g, a, batch, n); }
  void gram(const c128* g, c128* a, Index batch, Index n) const override {
    gram_of(g, a, batch, n);
  }

  void download_lines(void* to, const void* from, Index lines, Index bytes,
                      Index pitch) const override {
    for (Index i = 0; i < lines; ++i) {
      std::memcpy(static_cast<char*>(to) + i * bytes, static_cast<const char*>(from) + i * pitch,
                  bytes);
    }
  }

  void flush_cache() const override { read_only(row_major(flush_.data(), flush_.size())); }

  void settle() const override {
    constexpr int milliseconds = 20;
    for (int waited = 0; waited < 500; waited += milliseconds) {
      const std::clock_t before = std::clock();
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      if (std::clock() - before < CLOCKS_PER_SEC / 4000 * milliseconds) return;
    }
  }

  Timer timer(const Work& work, bool /*as_graph*/) const override {
    return [work] {
      const auto start = std::chrono::steady_clock::now();
      work();
      Kokkos::fence();
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
  }

 private:
  template <class T>
  static void gram_of(const T* g, T* a, Index batch, Index n) {
    for (Index first = 0; first < batch * n * n; first += n * n) {
      support::blas_product(n, n, n, g + first, g + first, a + first);
      for (Index i = 0; i < n * n; ++i)
        a[first + i] = detail::ieee::divide(a[first + i], static_cast<Real<T>>(n));
      for (Index i = 0; i < n; ++i)
        a[first + i * (n + 1)] = detail::real_part(a[first + i * (n + 1)]) + Real<T>(0.01);
    }
  }

  std::vector<char> flush_ = std::vector<char>(std::size_t{256} << 20, 1);
};

template <class T, int Rank>
void write_only(const Strided<T, Rank>& contiguous) {
  in_pieces(contiguous.size() * sizeof(T), [&](Index first, Index count) {
    std::memset(reinterpret_cast<char*>(contiguous.data) + first, 0, count);
  });
}

// The peer of NVFP4 weights is Kiln itself on fp16 ones.
void add_unquantized(Machine& machine) {
  const auto prepare = [&machine](const Workload& /*workload*/) -> Call {
    return [&machine, workspace = std::make_shared<Workspace>()](const AnyProblem& problem) {
      machine.target().run(problem, workspace.get());
    };
  };
  machine.contenders.push_back(
      {nvfp4_gemm_peers, "kiln-f16", Role::direct,
       [prepare](const Workload& workload) { return on_unquantized(workload, prepare); }, false});
}

void add_limits(Machine& machine) {
  const auto add = [&](const char* operation, const Call& call) {
    machine.contenders.push_back(
        {operation, "limit", Role::limit, [call](const Workload&) { return call; }, false});
  };
  add("sum", [](const AnyProblem& any) { read_only(std::get<Sum>(any).x); });
  add("scan", [](const AnyProblem& any) { copy(std::get<Scan>(any).x, std::get<Scan>(any).y); });
  add(row_sum_peers, [](const AnyProblem& any) { read_only(std::get<RowSums>(any).x); });
  add(row_scan_peers,
      [](const AnyProblem& any) { copy(std::get<RowScans>(any).x, std::get<RowScans>(any).y); });
  add("dot", [](const AnyProblem& any) {
    read_only(std::get<Dot>(any).x);
    read_only(std::get<Dot>(any).y);
  });
  add(real_gemm_peers, [](const AnyProblem& any) {
    visit_real_gemm(any, [](const auto& p) {
      read_only(p.a);
      read_only(p.b);
      write_only(p.c);
    });
  });
  add("quantize", [](const AnyProblem& any) {
    visit_quantized_bytes(any, [](const auto& x, const auto& q) {
      read_only(x);
      write_only(q);
    });
  });
  add("gemv", [](const AnyProblem& any) {
    read_only(gemv_matrix(any).values);
    read_only(gemv_matrix(any).scales);
  });
}

}  // namespace

std::unique_ptr<Machine> make_host_machine(std::unique_ptr<Target> target) {
  std::unique_ptr<Machine> machine = std::make_unique<HostMachine>(std::move(target));
  add_kiln(*machine, machine->target(), "kiln", Role::kiln);
  add_kiln(*machine, machine->target(), "kiln-padded", Role::padded);
  add_blas_peers(*machine);
  add_unquantized(*machine);
  add_limits(*machine);
  return machine;
}

}  // namespace kiln::perf
