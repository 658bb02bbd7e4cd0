#pragma once

#include <cstdint>

namespace kiln::cuda {

// The start of a workspace's flags, which all operations share. Zero is a valid state for each
// field.
struct alignas(128) Flags {
  unsigned sum_arrivals;      // Zero between calls.
  std::uint64_t scan_ticket;  // The number of finished scans above, the next tile below.
  // The scan's slots follow.
};

}  // namespace kiln::cuda
