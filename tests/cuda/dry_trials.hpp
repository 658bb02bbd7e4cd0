#pragma once

#include <cstdlib>

#include "runtime/trials.hpp"

namespace kiln::cuda {

// The self-check without a device: it makes every plan, and launches none.
class DryTrials : public check::Trials {
 public:
  using Trials::Trials;

 private:
  // Plans go by alignment, so it is that of device memory.
  std::shared_ptr<void> allocate(std::size_t /*bytes*/, const void* /*contents*/) override {
    return {std::aligned_alloc(256, 256), std::free};
  }
  std::string find_fault(std::string_view /*kernel*/, const std::vector<check::Answer>& /*answers*/,
                         const Launch& /*launch*/) override {
    return {};
  }
};

}  // namespace kiln::cuda
