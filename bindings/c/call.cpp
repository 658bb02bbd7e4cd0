#include "c/call.hpp"

#include <cstdio>

namespace kiln::bindings {
namespace {

// An array, so that keeping a message cannot fail.
thread_local char message[2048];

kiln_status failing(kiln_status status, const char* text) {
  std::snprintf(message, sizeof(message), "%s", text);
  return status;
}

}  // namespace

kiln_status status_of_exception() noexcept {
  try {
    throw;
  } catch (const Refusal& fault) {
    return failing(fault.status, fault.what());
  } catch (const std::invalid_argument& fault) {
    return failing(KILN_INVALID_ARGUMENT, fault.what());
  } catch (const std::bad_alloc&) {
    return failing(KILN_OUT_OF_MEMORY, "kiln: out of memory");
  } catch (const std::exception& fault) {
    return failing(KILN_FAILURE, fault.what());
  } catch (...) {
    return failing(KILN_FAILURE, "kiln: an unknown exception");
  }
}

Call::Call(const char* function, const kiln_options* given) : Arguments(function) {
  if (given != nullptr) given_ = *given;
  require(given_.place >= KILN_HOST && given_.place <= KILN_CUDA, "options.place is ",
          given_.place);
  require(given_.accuracy >= KILN_ACCURACY_FULL && given_.accuracy <= KILN_ACCURACY_NATIVE,
          "options.accuracy is ", given_.accuracy);
  require(given_.stream == nullptr || is_on_cuda(),
          "options.stream is set, but options.place is not KILN_CUDA");
#ifndef KILN_C_HAS_CUDA
  if (is_on_cuda())
    throw Refusal(KILN_UNSUPPORTED, std::string(function) + ": Kiln was built without CUDA");
#endif
  options_.workspace = given_.workspace;
  options_.accuracy = static_cast<Accuracy>(given_.accuracy);
}

int Call::device() const {
  int ordinal = -1;
#ifdef KILN_C_HAS_CUDA
  if (is_on_cuda()) require_cuda(cudaGetDevice(&ordinal), "finding the device");
#endif
  return ordinal;
}

MixedOrders Call::mixed() {
  if (given_.mixed == nullptr) return {};
  require(given_.mixed->device == device(), "the mixed batch was made for another place or device");
  is_mixed_ = true;
  return given_.mixed->orders;
}

void Call::answer(const dispatch::Answer& found) const {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a whole std::string.
  *given_.query = {dispatch::lasting(std::string(found.kernel.name)).data(), found.workspace_bytes};
}

void Call::refuse_stream(std::string_view reason) const {
  throw Refusal(KILN_UNSUPPORTED,
                std::string(function()) + ": on a GPU, this call needs a Kokkos with CUDA: " +
                    std::string(reason.empty() ? "no hand-written kernel takes it" : reason));
}

#ifdef KILN_C_HAS_CUDA
void Call::require_cuda(cudaError_t error, std::string_view doing) const {
  if (error == cudaSuccess) return;
  throw Refusal(
      error == cudaErrorMemoryAllocation ? KILN_OUT_OF_MEMORY : KILN_FAILURE,
      std::string(function()) + ": " + std::string(doing) + ": " + cudaGetErrorString(error));
}
#endif

}  // namespace kiln::bindings

using kiln::bindings::Call;
using kiln::bindings::guarded;

const char* kiln_message() { return kiln::bindings::message; }

kiln_workspace* kiln_workspace_create() { return new (std::nothrow) kiln_workspace; }

void kiln_workspace_destroy(kiln_workspace* workspace) { delete workspace; }

kiln_status kiln_mixed_batch_create(const kiln_options* options, int64_t count, const int* orders,
                                    kiln_mixed_batch** batch) {
  return guarded("kiln::MixedBatch", options, [&](const Call& call) {
    call.input("orders", kiln::row_major(orders, count));
    call.require(batch != nullptr, "batch is null");
    auto made = std::make_unique<kiln_mixed_batch>();
    made->members = kiln::largest_first(kiln::mixed_members({orders, orders + count}));
    made->device = call.device();
    const kiln::MixedMember* table = made->members.data();
#ifdef KILN_C_HAS_CUDA
    if (call.is_on_cuda() && count > 0) {
      const std::size_t bytes = count * sizeof(*table);
      std::shared_ptr<void> memory;
      call.require_cuda(kiln::cuda::borrow(call.stream(), &made->device_memory,
                                           kiln::Workspace::Part::scratch, bytes, memory),
                        "allocating");
      call.require_cuda(
          cudaMemcpyAsync(memory.get(), table, bytes, cudaMemcpyHostToDevice, call.stream()),
          "copying");
      call.require_cuda(cudaStreamSynchronize(call.stream()), "waiting");
      table = static_cast<const kiln::MixedMember*>(memory.get());
    }
#endif
    made->orders = kiln::MixedOrders::of(table, made->members.data(), count);
    *batch = made.release();
  });
}

void kiln_mixed_batch_destroy(kiln_mixed_batch* batch) { delete batch; }

kiln_status kiln_self_check(const kiln_options* options) {
  return guarded("kiln::self_check", options, []([[maybe_unused]] const Call& call) {
#ifdef KILN_C_HAS_CUDA
    if (!call.is_on_cuda()) return;
    kiln::SelfCheckReport report;
    const kiln::cuda::Status status = kiln::cuda::self_check(call.stream(), report);
    if (status.code == kiln::cuda::Status::failed) throw std::runtime_error(status.message);
    std::string faults;
    for (const auto& entry : report.kernels) {
      if (!entry.fault.empty()) faults += "\n" + std::string(entry.kernel) + ": " + entry.fault;
    }
    if (!faults.empty()) throw std::runtime_error("kiln::self_check has retired:" + faults);
#endif
  });
}
