// Turns problems back into Views, and hands them to the public functions.

#include <kiln/kiln.hpp>
#include <kiln/portable/update.hpp>

#include "support/kokkos_views.hpp"
#include "support/target.hpp"

namespace kiln::support {
namespace {

// Calls `use` with a kiln::Nvfp4 of these parts.
template <int Rank, class Use>
Kernel with_nvfp4(const Strided<const std::uint8_t, Rank>& values,
                  const Strided<const std::uint8_t, Rank>& scales, const Nvfp4Scaling& scaling,
                  const Use& use) {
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

// The mixed batches of all the targets that are alive, so that one can run another's problems.
std::shared_ptr<std::vector<Mixed>> shared_batches() {
  static std::weak_ptr<std::vector<Mixed>> known;
  auto batches = known.lock();
  if (!batches) known = batches = std::make_shared<std::vector<Mixed>>();
  return batches;
}

// Each call either runs, or only asks for the kernel.
struct Caller {
  const Exec& exec;
  Options options;
  bool runs;
  const std::vector<Mixed>& batches;
  std::size_t* workspace_bytes = nullptr;  // Of a Cholesky, if that is all that is wanted.

  template <class In, class Out>
  Kernel operator()(const SumProblem<In, Out>& p) const {
    if (!runs) return sum_kernel(exec, view(p.x), scalar(p.result), options);
    sum(exec, view(p.x), scalar(p.result), options);
    return {};
  }

  template <class In, class Out, class Total>
  Kernel operator()(const ScanProblem<In, Out, Total>& p) const {
    const auto call = [&](const auto&... views) {
      if (!runs) return scan_kernel(exec, views..., options);
      if (p.kind == ScanKind::inclusive) inclusive_scan(exec, views..., options);
      if (p.kind == ScanKind::exclusive) exclusive_scan(exec, views..., options);
      return Kernel{};
    };
    return p.total == nullptr ? call(view(p.x), view(p.y))
                              : call(view(p.x), view(p.y), scalar(p.total));
  }

  template <class T>
  Kernel operator()(const CholeskyProblem<T>& p) const {
    Options with_form = options;
    with_form.triangle = p.triangle;
    with_form.accuracy = p.accuracy;
    const auto call = [&](const auto&... arguments) {
      if (workspace_bytes != nullptr)
        *workspace_bytes = cholesky_workspace_bytes(exec, arguments..., with_form);
      if (!runs) return cholesky_kernel(exec, arguments..., with_form);
      cholesky(exec, arguments..., with_form);
      return Kernel{};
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
  Kernel operator()(const CholeskySolveProblem<T>& p) const {
    if (p.sweeps != Sweeps::both) return directly<portable::CholeskySolve>(p);
    Options with_form = options;
    with_form.triangle = p.triangle;
    const auto call = [&](const auto&... arguments) {
      if (!runs) return cholesky_solve_kernel(exec, arguments..., with_form);
      cholesky_solve(exec, arguments..., with_form);
      return Kernel{};
    };
    return p.mixed ? call(entries(p.l), view(slice(p.b, 0)), batch_for(p.mixed))
                   : call(view(p.l), view(p.b));
  }

  template <class T>
  Kernel operator()(const CholeskyLogdetProblem<T>& p) const {
    const auto call = [&](const auto&... arguments) {
      if (!runs) return cholesky_logdet_kernel(exec, arguments..., options);
      cholesky_logdet(exec, arguments..., options);
      return Kernel{};
    };
    return p.mixed ? call(entries(p.l), view(p.logdet), batch_for(p.mixed))
                   : call(view(p.l), view(p.logdet));
  }

  template <class In, class Out>
  Kernel operator()(const GemmProblem<In, Out>& p) const {
    const auto b = view(transposed(p.b));
    if (!runs)
      return gemm_kernel(exec, "N", "T", p.alpha, view(p.a), b, p.beta, view(p.c), options);
    gemm(exec, "N", "T", p.alpha, view(p.a), b, p.beta, view(p.c), options);
    return {};
  }

  template <class Out>
  Kernel operator()(const GemvProblem<Out>& p) const {
    return with_nvfp4(p.x_values, p.x_scales, p.x_scaling,
                      [&](const auto& x) { return multiply(detail::matrix_of(p), x, p.y); });
  }

  template <class In, class Out>
  Kernel operator()(const WeightGemvProblem<In, Out>& p) const {
    return multiply(p.a, view(p.x), p.y);
  }

  template <class T>
  Kernel operator()(const UpdateProblem<T>& p) const {
    return directly<portable::Update>(p);
  }

 private:
  // For the steps of Kiln::mpi, which have no public function.
  template <class Portable, class Problem>
  Kernel directly(const Problem& p) const {
    if (runs) detail::dispatch<Portable>(exec, p, options);
    return detail::choose<Portable>(exec, p, options);
  }

  const Mixed& batch_for(const MixedOrders& orders) const {
    return *std::find_if(batches.begin(), batches.end(), [&](const Mixed& batch) {
      return batch.orders().on_host == orders.on_host;
    });
  }

  template <class X, class Out>
  Kernel multiply(const Nvfp4Array<const std::uint8_t>& a, const X& x,
                  const Strided<Out, 2>& y) const {
    const auto call = [&](const auto& matrix) {
      if (!runs) return gemv_kernel(exec, matrix, x, view(y), options);
      gemv(exec, matrix, x, view(y), options);
      return Kernel{};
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
    return options_.path == Path::automatic && !detail::environment_forces_portable();
#else
    return false;
#endif
  }
  void* cuda_stream() const override { return instance_.stream; }
  std::unique_ptr<Target> another() const override {
    return std::make_unique<KokkosTarget>(Instance(), options_);
  }

  SelfCheckReport self_check() const override { return kiln::self_check(instance_.exec, options_); }

  Kernel kernel(const AnyProblem& problem) const override { return call(problem, nullptr, false); }
  std::size_t workspace_bytes(const CholeskyProblem<float>& p) const override {
    std::size_t bytes = 0;
    Caller{instance_.exec, options_, false, *batches_, &bytes}(p);
    return bytes;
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
    return detail::backend::borrow(instance_.exec, &workspace, Workspace::Part::scratch, bytes)
        .get();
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
  Kernel call(const AnyProblem& problem, Workspace* workspace, bool runs) const {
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
