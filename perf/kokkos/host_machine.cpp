#include <chrono>
#include <cstring>
#include <map>

#include "kokkos/machine.hpp"
#include "suite/measure.hpp"
#include "support/lapack.hpp"

namespace kiln::perf {
namespace {

using support::Exec;

template <class Body>
void in_parallel(Index count, const Body& body) {
  Kokkos::parallel_for("perf", Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>(0, count), body);
}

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
  in_pieces(contiguous.size() * Index{sizeof(T)}, [&](Index first, Index count) {
    // One byte brings in its whole cache line.
    unsigned mixed = 0;
    for (Index i = 0; i < count; i += 64) mixed += bytes[first + i];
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
           " thread(s)";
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

  void download_lines(void* to, const void* from, Index lines, Index bytes,
                      Index pitch) const override {
    for (Index i = 0; i < lines; ++i) {
      std::memcpy(static_cast<char*>(to) + i * bytes, static_cast<const char*>(from) + i * pitch,
                  bytes);
    }
  }

  void flush_cache() const override { read_only(row_major(flush_.data(), flush_.size())); }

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
      for (Index i = 0; i < n * n; ++i) a[first + i] /= static_cast<T>(n);
      for (Index i = 0; i < n; ++i) a[first + i * (n + 1)] += T(0.01);
    }
  }

  std::vector<char> flush_ = std::vector<char>(std::size_t{256} << 20, 1);
};

// A plain loop leaves the threads to LAPACK; for small matrices, a threaded loop may be faster.
Call prepare_lapack(const Machine& machine, const Workload& workload) {
  return visit_cholesky(workload.sets[0], [&](const auto& p) {
    const auto factor = [p](Index b) {
      p.info(b) = support::lapack_cholesky(slice(p.l, b).data, p.l.extent[1]);
    };
    std::vector<Call> calls = {[=](const AnyProblem& /*same*/) {
      for (Index b = 0; b < p.info.size(); ++b) factor(b);
    }};
    if (p.info.size() > 1 && p.l.extent[1] <= 128) {
      calls.emplace_back([=](const AnyProblem& /*same*/) { in_parallel(p.info.size(), factor); });
    }
    return fastest(machine, workload, calls);
  });
}

// The BLAS has no fp16, so it works on float copies that are made beforehand.
Call prepare_sgemm(const Workload& workload) {
  struct Copies {
    std::vector<float> a, b, c;
  };
  const auto widened = [](const Strided<const half, 2>& contiguous) {
    std::vector<float> values(contiguous.size());
    in_parallel(contiguous.size(),
                [&](Index i) { values[i] = static_cast<float>(contiguous.data[i]); });
    return values;
  };
  const auto copies = std::make_shared<std::map<const half*, Copies>>();
  for (const AnyProblem& set : workload.sets) {
    const Gemm& p = std::get<Gemm>(set);
    (*copies)[p.c.data] = {widened(p.a), widened(p.b), std::vector<float>(p.c.size())};
  }
  return [copies](const AnyProblem& any) {
    const Gemm& p = std::get<Gemm>(any);
    Copies& wide = copies->at(p.c.data);
    support::blas_product(p.c.extent[0], p.c.extent[1], p.a.extent[1], wide.a.data(), wide.b.data(),
                          wide.c.data());
  };
}

void add_limits(Machine& machine) {
  const auto add = [&](const char* operation, const Call& call) {
    machine.contenders.push_back(
        {operation, "limit", Role::limit, [call](const Workload&) { return call; }, false});
  };
  add("sum", [](const AnyProblem& any) { read_only(std::get<Sum>(any).x); });
  add("scan", [](const AnyProblem& any) { copy(std::get<Scan>(any).x, std::get<Scan>(any).y); });
  add("gemv", [](const AnyProblem& any) {
    read_only(gemv_matrix(any).values);
    read_only(gemv_matrix(any).scales);
  });
}

}  // namespace

std::unique_ptr<Machine> make_host_machine(std::unique_ptr<Target> target) {
  std::unique_ptr<Machine> machine = std::make_unique<HostMachine>(std::move(target));
  add_kiln(*machine, machine->target(), "kiln", Role::kiln);
  machine->contenders.push_back(
      {"cholesky", "lapack", Role::vendor,
       [&on = *machine](const Workload& workload) { return prepare_lapack(on, workload); }});
  machine->contenders.push_back({"gemm", "sgemm", Role::vendor, prepare_sgemm, false});
  add_limits(*machine);
  return machine;
}

}  // namespace kiln::perf
