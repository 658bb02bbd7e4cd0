#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace kiln {

/// Scratch memory that calls reuse. It starts empty and grows to fit; once it has served a call,
/// one that needs no more allocates nothing. It serves any operation, one call at a time, so give
/// each execution space instance its own. Destroy it before Kokkos::finalize.
///
/// Growing or destroying it may synchronise the device, and invalidates CUDA graphs captured with
/// it.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) noexcept = default;
  Workspace& operator=(Workspace&&) noexcept = default;
  ~Workspace() = default;

  /// The memory it holds now.
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const Block& block : blocks_) total += block.memory ? block.bytes : 0;
    return total;
  }

  // The rest is for backends.

  enum class Part {
    scratch,  ///< Holds anything between calls.
    flags,    ///< Zeroed when allocated; every kernel leaves it fit for the next.
    result,   ///< The value that a blocking call returns.
    panels,   ///< What a call that is made of others keeps while they use the parts above.
    pinned,   ///< Host memory that such a call stages its data in.
    induced,  ///< The real operands and results of a complex call.
  };

  struct Block {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
    std::string_view space;
    int device = 0;
    std::uint64_t context = 0;  ///< The backend's own number for what the memory dies with.

    bool fits(std::size_t wanted, std::string_view in_space, int on_device) const {
      return memory && bytes >= wanted && space == in_space && device == on_device;
    }
  };

  Block& block(Part part) { return blocks_[static_cast<std::size_t>(part)]; }

 private:
  std::array<Block, 6> blocks_;
};

}  // namespace kiln
