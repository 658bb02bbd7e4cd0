// Turns problems back into Views, and hands them to the public functions.

#include <kiln/kiln.hpp>

#include "support/kokkos_views.hpp"
#include "support/target.hpp"

namespace kiln::support {
namespace {

using dispatch::Answer;

// Calls `use` with a kiln::Nvfp4 of these parts.
template <class Byte, int Rank, class Use>
Answer with_nvfp4(const Strided<Byte, Rank>& values, const Strided<Byte, Rank>& scales,
                  const Nvfp4Scaling& scaling, const Use& use) {
  const GlobalScale& global = scaling.global;
  const auto with = [&](const auto& scale) {
    return global.divides
               ? use(Nvfp4{view(values), view(scales), Reciprocal{scale}, scaling.layout})
               : use(Nvfp4{view(values), view(scales), scale, scaling.layout});
  };
  return global.array.data == nullptr ? with(global.value) : with(view(global.array));
}

using Mixed = MixedBatch<Exec::memory_space>;

template <class T>
auto entries(const Strided<T, 3>& matrices) {
  return view(slice(slice(matrices, 0), 0));
}

bool are_ints(const Offsets& offsets) {
  return offsets.is_signed() && offsets.bytes().extent[1] == sizeof(int);
}

auto segments(const Offsets& offsets) {
  const auto& bytes = offsets.bytes();
  return Segments{view(Strided<const int, 1>{reinterpret_cast<const int*>(bytes.data),
                                             {offsets.size()},
                                             {bytes.stride[0] / Index{sizeof(int)}}})};
}

const char* uplo(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }

// The mixed batches of all the targets that are alive, so that one can run another's problems.
std::shared_ptr<std::vector<Mixed>> shared_batches() {
  static std::weak_ptr<std::vector<Mixed>> known;
  auto batches = known.lock();
  if (!batches) known = batches = std::make_shared<std::vector<Mixed>>();
  return batches;
}

// Runs `function` on these arguments, or asks `queried`'s two queries.
#define KILN_CALL(function, queried, ...)             \
  (runs ? (function(exec, __VA_ARGS__), Answer{})     \
        : Answer{queried##_kernel(exec, __VA_ARGS__), \
                 queried##_workspace_bytes(exec, __VA_ARGS__)})

struct Caller {
  const Exec& exec;
  Options options;
  bool runs;
  const std::vector<Mixed>& batches;

  // For an operation without an overload below, such as a step of Kiln::mpi.
  template <class Problem>
  Answer operator()(const Problem& p) const {
    return directly(p);
  }

  template <class In, class Out>
  Answer operator()(const SumProblem<In, Out>& p) const {
    return KILN_CALL(sum, sum, view(p.x), scalar(p.result), options);
  }

  template <class In, class Out, class Total>
  Answer operator()(const ScanProblem<In, Out, Total>& p) const {
    const auto call = [&](const auto&... views) {
      return p.kind == ScanKind::inclusive ? KILN_CALL(inclusive_scan, scan, views..., options)
                                           : KILN_CALL(exclusive_scan, scan, views..., options);
    };
    return p.total == nullptr ? call(view(p.x), view(p.y))
                              : call(view(p.x), view(p.y), scalar(p.total));
  }

  template <class In, class Out>
  Answer operator()(const SegmentedSumProblem<In, Out>& p) const {
    if (!p.offsets) return KILN_CALL(sum, sum, view(p.x), view(p.results), options);
    if (!are_ints(p.offsets)) return directly(p);
    return KILN_CALL(sum, sum, view(slice(p.x, 0)), segments(p.offsets), view(p.results), options);
  }

  template <class In, class Out>
  Answer operator()(const SegmentedScanProblem<In, Out>& p) const {
    const auto call = [&](const auto&... views) {
      return p.kind == ScanKind::inclusive ? KILN_CALL(inclusive_scan, scan, views..., options)
                                           : KILN_CALL(exclusive_scan, scan, views..., options);
    };
    const auto with_totals = [&](const auto&... views) {
      return p.totals.data == nullptr ? call(views...) : call(views..., view(p.totals));
    };
    if (!p.offsets) return with_totals(view(p.x), view(p.y));
    if (!are_ints(p.offsets)) return directly(p);
    return with_totals(view(slice(p.x, 0)), segments(p.offsets), view(slice(p.y, 0)));
  }

  template <class In, class Out>
  Answer operator()(const DotProblem<In, Out>& p) const {
    return KILN_CALL(dot, dot, view(p.x), view(p.y), view(p.results), options);
  }

  template <class T>
  Answer operator()(const CholeskyProblem<T>& p) const {
    Options with_form = options;
    with_form.triangle = p.triangle;
    with_form.accuracy = p.accuracy;
    const auto call = [&](const auto&... arguments) {
      return KILN_CALL(cholesky, cholesky, arguments..., with_form);
    };
    const auto with = [&](const auto& a, const auto& l, const auto&... extras) {
      return p.other == OtherTriangle::keep ? call(l, view(p.info), extras...)
                                            : call(a, l, view(p.info), extras...);
    };
    const auto with_shift = [&](const auto&... arguments) {
      return p.shift.data == nullptr ? with(arguments...)
                                     : with(arguments..., Shift{view(p.shift), p.unshifted});
    };
    return p.mixed ? with_shift(entries(p.a), entries(p.l), batch_for(p.mixed))
                   : with_shift(view(p.a), view(p.l));
  }

  template <class T>
  Answer operator()(const CholeskySolveProblem<T>& p) const {
    if (p.sweeps != Sweeps::both) return directly(p);
    Options with_form = options;
    with_form.triangle = p.triangle;
    const auto call = [&](const auto&... arguments) {
      return KILN_CALL(cholesky_solve, cholesky_solve, arguments..., with_form);
    };
    return p.mixed ? call(entries(p.l), view(slice(p.b, 0)), batch_for(p.mixed))
                   : call(view(p.l), view(p.b));
  }

  template <TriangularKind Kind, class T>
  Answer operator()(const TriangularProblem<Kind, T>& p) const {
    const auto call = [&](const auto&... arguments) {
      const char* const side = p.side == Side::left ? "L" : "R";
      const char* const trans = p.transposition == Transposition::none         ? "N"
                                : p.transposition == Transposition::transposed ? "T"
                                                                               : "C";
      const char* const diag = p.diagonal == Diagonal::unit ? "U" : "N";
      if constexpr (Kind == TriangularKind::solve) {
        return KILN_CALL(trsm, trsm, side, uplo(p.triangle), trans, diag, p.alpha, arguments...,
                         options);
      } else {
        return KILN_CALL(trmm, trmm, side, uplo(p.triangle), trans, diag, p.alpha, arguments...,
                         options);
      }
    };
    return p.mixed ? call(entries(p.a), view(slice(p.b, 0)), batch_for(p.mixed))
                   : call(view(p.a), view(p.b));
  }

  template <class T>
  Answer operator()(const SyrkProblem<T>& p) const {
    const auto call = [&](const auto& a, const auto&... arguments) {
      if constexpr (detail::is_complex<T>) {
        if (p.symmetry == Symmetry::hermitian)
          return KILN_CALL(herk, herk, uplo(p.triangle), "N", p.alpha.re, a, p.beta.re,
                           arguments..., options);
      }
      return KILN_CALL(syrk, syrk, uplo(p.triangle), "N", p.alpha, a, p.beta, arguments...,
                       options);
    };
    return p.mixed ? call(view(slice(p.a, 0)), entries(p.c), batch_for(p.mixed))
                   : call(view(p.a), view(p.c));
  }

  template <class T>
  Answer operator()(const CholeskyInverseProblem<T>& p) const {
    const auto call = [&](const auto&... arguments) {
      return KILN_CALL(cholesky_inverse, cholesky_inverse, arguments..., p.triangle, options);
    };
    return p.mixed ? call(entries(p.l), entries(p.inverse), batch_for(p.mixed))
                   : call(view(p.l), view(p.inverse));
  }

  template <class T>
  Answer operator()(const CholeskyLogdetProblem<T>& p) const {
    const auto call = [&](const auto&... arguments) {
      return KILN_CALL(cholesky_logdet, cholesky_logdet, arguments..., options);
    };
    return p.mixed ? call(entries(p.l), view(p.logdet), batch_for(p.mixed))
                   : call(view(p.l), view(p.logdet));
  }

  template <class In, class Out>
  Answer operator()(const GemmProblem<In, Out>& p) const {
    return gemm_on(p, p.a, p.b);
  }

  template <class In, class Out>
  Answer operator()(const BatchedGemmProblem<In, Out>& p) const {
    const auto call = [&](const auto& a, const auto& b) { return gemm_on(p, a, b); };
    const auto is_shared = [&](const auto& x) {
      return x.stride[0] == 0 && x.extent[0] == p.batch();
    };
    return is_shared(p.a)   ? call(slice(p.a, 0), p.b)
           : is_shared(p.b) ? call(p.a, slice(p.b, 0))
                            : call(p.a, p.b);
  }

  template <class Out>
  Answer operator()(const GemvProblem<Out>& p) const {
    return with_nvfp4(p.x_values, p.x_scales, p.x_scaling,
                      [&](const auto& x) { return multiply(detail::matrix_of(p), x, p.y); });
  }

  template <class In, class Out>
  Answer operator()(const WeightGemvProblem<In, Out>& p) const {
    return multiply(p.a, view(p.x), p.y);
  }

  template <class In, class Out>
  Answer operator()(const Nvfp4GemmProblem<In, Out>& p) const {
    const auto with_matrix = [](const detail::Quantized& q, const auto& use) {
      return with_nvfp4(slice(q.values, 0), slice(q.scales, 0), q.scaling, use);
    };
    const auto call = [&](const auto& x) {
      return with_matrix(p.w, [&](const auto& w) {
        return KILN_CALL(gemm, gemm, "N", "T", p.alpha, x, w, p.beta, view(p.y), options);
      });
    };
    if constexpr (Nvfp4GemmProblem<In, Out>::quantized_x) {
      return with_matrix(p.x, call);
    } else {
      return call(view(p.x));
    }
  }

  template <class In>
  Answer operator()(const QuantizeProblem<In>& p) const {
    return with_nvfp4(p.q.values, p.q.scales, p.q.scaling, [&](const auto& q) {
      return KILN_CALL(quantize, quantize, view(p.x), q, options);
    });
  }

  template <class In>
  Answer operator()(const GlobalScaleProblem<In>& p) const {
    return KILN_CALL(find_global_scale, find_global_scale, view(p.x), view(p.scale), options);
  }

 private:
  template <class Problem>
  Answer directly(const Problem& p) const {
    return runs ? (dispatch::run(exec, p, options), Answer{}) : dispatch::query(exec, p, options);
  }

  template <class Problem, class A, class B>
  Answer gemm_on(const Problem& p, const A& a, const B& b) const {
    const auto [turns_a, conjugates_b] = p.conjugated;
    return KILN_CALL(gemm, gemm, turns_a ? "C" : "N", conjugates_b ? "C" : "T", p.alpha,
                     view(turns_a ? transposed(a) : a), view(transposed(b)), p.beta, view(p.c),
                     options);
  }

  const Mixed& batch_for(const MixedOrders& orders) const {
    return *std::find_if(batches.begin(), batches.end(), [&](const Mixed& batch) {
      return batch.orders().on_host == orders.on_host;
    });
  }

  template <class X, class Out>
  Answer multiply(const Nvfp4Array<const std::uint8_t>& a, const X& x,
                  const Strided<Out, 2>& y) const {
    const auto call = [&](const auto& matrix) {
      return KILN_CALL(gemv, gemv, matrix, x, view(y), options);
    };
    return a.values.stride[0] == 0
               ? with_nvfp4(slice(a.values, 0), slice(a.scales, 0), a.scaling, call)
               : with_nvfp4(a.values, a.scales, a.scaling, call);
  }
};

class KokkosTarget final : public Target {
 public:
  KokkosTarget(Instance instance, const Options& options)
      : instance_(std::move(instance)), options_(options) {}

  int capability() const override { return instance_.capability(); }
  bool uses_handwritten_kernels() const override {
#ifdef KILN_HAS_CUDA
    return options_.path == Path::automatic && !dispatch::environment_forces_portable();
#else
    return false;
#endif
  }
  void* cuda_stream() const override { return instance_.stream; }
  std::unique_ptr<Target> another() const override {
    return std::make_unique<KokkosTarget>(Instance(), options_);
  }

  SelfCheckReport self_check() const override { return kiln::self_check(instance_.exec, options_); }

  Kernel kernel(const AnyProblem& problem) const override {
    return call(problem, nullptr, false).kernel;
  }
  std::size_t workspace_bytes(const AnyProblem& problem) const override {
    return call(problem, nullptr, false).workspace_bytes;
  }

  void run(const AnyProblem& problem, Workspace* workspace) const override {
    call(problem, workspace, true);
  }

  std::shared_ptr<void> allocate(std::size_t bytes) const override {
    return {Kokkos::kokkos_malloc<Exec::memory_space>("test", std::max<std::size_t>(bytes, 1)),
            Kokkos::kokkos_free<Exec::memory_space>};
  }

  MixedOrders mix(const std::vector<int>& orders) const override {
    return batches_->emplace_back(instance_.exec, orders).orders();
  }

  void* reserve(Workspace& workspace, std::size_t bytes) const override {
    return dispatch::borrow(instance_.exec, &workspace, Workspace::Part::scratch, bytes).get();
  }

  void copy(void* to, const void* from, std::size_t bytes, Direction direction) const override {
    using Host = Kokkos::HostSpace;
    using Device = Exec::memory_space;
    if (direction == Direction::upload) copy_between<Device, Host>(to, from, bytes);
    if (direction == Direction::download) copy_between<Host, Device>(to, from, bytes);
    if (direction == Direction::within) return copy_between<Device, Device>(to, from, bytes);
    instance_.exec.fence();
  }

 private:
  Answer call(const AnyProblem& problem, Workspace* workspace, bool runs) const {
    Options options = options_;
    options.workspace = workspace;
    return std::visit(Caller{instance_.exec, options, runs, *batches_}, problem);
  }

  template <class To, class From>
  void copy_between(void* to, const void* from, std::size_t bytes) const {
    Kokkos::deep_copy(
        instance_.exec,
        Kokkos::View<char*, To, Kokkos::MemoryUnmanaged>(static_cast<char*>(to), bytes),
        Kokkos::View<const char*, From, Kokkos::MemoryUnmanaged>(static_cast<const char*>(from),
                                                                 bytes));
  }

  Instance instance_;
  Options options_;
  std::shared_ptr<std::vector<Mixed>> batches_ = shared_batches();
};

}  // namespace

std::unique_ptr<Target> make_kokkos_target(Path path, int team_size, void* cuda_stream, Simd simd) {
  return make_kokkos_target(Instance(cuda_stream),
                            {nullptr, path, Triangle::lower, team_size, Accuracy::full, simd});
}

std::unique_ptr<Target> make_kokkos_target(const Instance& instance, const Options& options) {
  return std::make_unique<KokkosTarget>(instance, options);
}

}  // namespace kiln::support
