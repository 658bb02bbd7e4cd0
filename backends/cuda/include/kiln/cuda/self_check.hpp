#pragma once

#include <kiln/base/self_check_report.hpp>
#include <kiln/cuda/runtime.hpp>

namespace kiln::cuda {

/// Runs known answers through every kernel for the current device, on `stream`, and waits for it.
/// A kernel that answers wrongly or cannot start joins `Device::retired`; that is in the report,
/// and is no failure. The status is `failed` if a kernel traps, if memory runs out, or if the
/// stream is being captured.
[[nodiscard]] Status self_check(cudaStream_t stream, SelfCheckReport& report);

}  // namespace kiln::cuda
