#include <kiln/base/nvfp4_codes.hpp>
#include <map>

#include "kokkos/machine.hpp"
#include "support/lapack.hpp"

extern "C" {
__attribute__((weak)) char* openblas_get_corename();
__attribute__((weak)) int openblas_get_num_threads();
__attribute__((weak)) void openblas_set_num_threads(int);
}

namespace kiln::perf {
namespace {

void set_blas_threads(int count) {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(count);
}

// Large enough for all the BLAS's threads, and too small to matter to the cache.
void wake_blas() {
  constexpr Index n = 256;
  static std::vector<float> memory(2 * n * n);
  support::blas_product(n, n, n, memory.data(), memory.data(), &memory[n * n]);
}

template <class T>
void call_lapack(const CholeskyProblem<T>& p, Index b) {
  p.info(b) = support::lapack_cholesky(slice(p.l, b).data, p.l.extent[1]);
}

template <class T>
void call_lapack(const CholeskySolveProblem<T>& p, Index b) {
  support::lapack_solve(slice(p.l, b).data, p.l.extent[1], slice(p.b, b).data, p.b.extent[2]);
}

template <TriangularKind Kind, class T>
void call_lapack(const TriangularProblem<Kind, T>& p, Index b) {
  support::blas_triangular(Kind == TriangularKind::solve, "L", "N", slice(p.a, b).data,
                           p.a.extent[1], slice(p.b, b).data, p.b.extent[2]);
}

template <class T>
void call_lapack(const SyrkProblem<T>& p, Index b) {
  support::blas_syrk(slice(p.a, b).data, p.a.extent[1], p.a.extent[2], slice(p.c, b).data);
}

template <class T>
void call_lapack(const CholeskyInverseProblem<T>& p, Index b) {
  support::lapack_inverse(slice(p.inverse, b).data, p.l.extent[1]);
}

template <class T>
void call_lapack(const BatchedGemmProblem<T, T>& p, Index b) {
  support::blas_gemm(p.m(), p.n(), p.k(), slice(p.a, b).data, slice(p.b, b).data,
                     slice(p.c, b).data);
}

template <class T>
Index batch_size(const BatchedGemmProblem<T, T>& p) {
  return p.batch();
}
template <class Problem>
auto batch_size(const Problem& p) -> decltype(p.l.size()) {
  return p.l.extent[0];
}
template <TriangularKind Kind, class T>
Index batch_size(const TriangularProblem<Kind, T>& p) {
  return p.a.extent[0];
}
template <class T>
Index batch_size(const SyrkProblem<T>& p) {
  return p.a.extent[0];
}

// A plain loop leaves the threads to LAPACK.
constexpr auto in_turn = [](const auto& p) {
  for (Index b = 0; b < batch_size(p); ++b) call_lapack(p, b);
};

// A threaded loop gives each call one.
constexpr auto side_by_side = [](const auto& p) {
  set_blas_threads(1);
  in_parallel(batch_size(p), [&](Index b) { call_lapack(p, b); });
  set_blas_threads(support::Exec().concurrency());
};

template <template <class> class Problem>
constexpr auto visit_of =
    [](const AnyProblem& any, const auto& visit) { visit_real_or_complex<Problem>(any, visit); };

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

// The same on a dequantised matrix. That is seven times as large, so fewer sets outrun the cache.
Call prepare_sgemv(const Workload& workload) {
  struct Copies {
    std::vector<std::vector<float>> a;
    std::vector<float> x, y;
    std::size_t turn = 0;
  };
  const Nvfp4Array<const std::uint8_t> shape = gemv_matrix(workload.sets[0]);
  const Index batch = shape.batch();
  const Index m = shape.rows();
  const Index k = shape.blocks() * nvfp4_block;
  const auto wide = std::make_shared<Copies>();
  for (Index set = 0; set < Workload::sets_for(batch * m * k * Index{sizeof(float)}); ++set) {
    const Nvfp4Array<const std::uint8_t> q = gemv_matrix(workload.sets.at(set));
    float* const a = wide->a.emplace_back(batch * m * k).data();
    in_parallel(batch * m, [&](Index row) {
      const auto scales = q.scale_row(row / m, row % m);
      for (Index j = 0; j < k; ++j) {
        const int doubled = detail::doubled_e2m1(q.values(row / m, row % m, j / 2) >> (j % 2 * 4));
        a[row * k + j] =
            0.5F * static_cast<float>(doubled) * detail::decode_e4m3(scales[j / nvfp4_block]);
      }
    });
  }
  wide->x.assign(wide->a[0].begin(), wide->a[0].begin() + batch * k);
  wide->y.resize(batch * m);
  return [=](const AnyProblem& /*in turn*/) {
    const float* a = wide->a[wide->turn++ % wide->a.size()].data();
    for (Index b = 0; b < batch; ++b)
      support::blas_vector_product(m, k, a + b * m * k, &wide->x[b * k], &wide->y[b * m]);
  };
}

}  // namespace

void add_blas_peers(Machine& machine) {
  set_blas_threads(support::Exec().concurrency());
  const auto always = [](const Call& call) { return [call](const Workload&) { return call; }; };
  std::vector<Contender>& all = machine.contenders;
  const auto add_lapack = [&](const char* operation, auto visit) {
    all.push_back({operation, "lapack", Role::vendor,
                   always([=](const AnyProblem& any) { visit(any, in_turn); }), true, nullptr,
                   wake_blas});
    all.push_back({operation, "lapack-loop", Role::vendor,
                   always([=](const AnyProblem& any) { visit(any, side_by_side); })});
    all.back().needs_batch = true;
  };
  add_lapack("cholesky", visit_of<CholeskyProblem>);
  add_lapack("solve", visit_of<CholeskySolveProblem>);
  add_lapack("trsm", visit_of<TrsmProblem>);
  add_lapack("trmm", visit_of<TrmmProblem>);
  add_lapack("syrk", visit_of<SyrkProblem>);
  add_lapack("herk", visit_of<SyrkProblem>);
  add_lapack("inverse", visit_of<CholeskyInverseProblem>);
  add_lapack(real_gemm_peers,
             [](const AnyProblem& any, const auto& visit) { visit_real_gemm(any, visit); });
  const auto factor_and_solve = [](const Workload& workload) -> Call {
    return [&workload](const AnyProblem& any) {
      visit_of<CholeskyProblem>(any, in_turn);
      visit_of<CholeskySolveProblem>(*workload.then, in_turn);
    };
  };
  all.push_back({"refined", "lapack", Role::vendor, factor_and_solve, true, nullptr, wake_blas});
  all.push_back({"gemm", "sgemm", Role::vendor, prepare_sgemm, false, nullptr, wake_blas});
  all.push_back({"gemv", "sgemv", Role::vendor, prepare_sgemv, false, nullptr, wake_blas});
}

std::string blas_description() {
  if (openblas_get_corename == nullptr || openblas_get_num_threads == nullptr) return "";
  return std::string("; OpenBLAS for ") + openblas_get_corename() + ", " +
         std::to_string(openblas_get_num_threads()) + " thread(s)";
}

}  // namespace kiln::perf
