#include <kiln/base/nvfp4_codes.hpp>
#include <map>

#include "kokkos/machine.hpp"
#include "suite/measure.hpp"
#include "support/lapack.hpp"

extern "C" {
__attribute__((weak)) char* openblas_get_corename();
__attribute__((weak)) int openblas_get_num_threads();
}

namespace kiln::perf {
namespace {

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
  machine.contenders.push_back(
      {"cholesky", "lapack", Role::vendor,
       [&machine](const Workload& workload) { return prepare_lapack(machine, workload); }});
  machine.contenders.push_back({"gemm", "sgemm", Role::vendor, prepare_sgemm, false});
  machine.contenders.push_back({"gemv", "sgemv", Role::vendor, prepare_sgemv, false});
}

std::string blas_description() {
  if (openblas_get_corename == nullptr || openblas_get_num_threads == nullptr) return "";
  return std::string("; OpenBLAS for ") + openblas_get_corename() + ", " +
         std::to_string(openblas_get_num_threads()) + " thread(s)";
}

}  // namespace kiln::perf
