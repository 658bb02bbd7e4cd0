#pragma once

// A call that _replay.py has recorded, for other arrays of the same signature.

#include <cstring>

#include "launch.hpp"

namespace kiln::python {

// An array is named by its slot. The call's own come first, and then those of the makers.
class Replay {
 public:
  static constexpr int no_slot = -1;

  // `stream()` and `address(array)` are the library's. `pack` takes a list of several results.
  Replay(const Launch& launch, nb::object stream, nb::object address,
         std::vector<nb::object> makers, std::vector<int> operands, std::vector<int> results,
         nb::object pack)
      : launch_(launch.without_arrays()),
        stream_(std::move(stream)),
        address_(std::move(address)),
        pack_(std::move(pack)),
        makers_(std::move(makers)),
        operands_(std::move(operands)),
        results_(std::move(results)) {}

  // The target starts with the source's bytes, or with zeros if that has no slot.
  void start_from(int source, int target, std::size_t bytes) { start_ = {source, target, bytes}; }

  // The result, or None if the start cannot be copied plainly.
  nb::object run(const nb::tuple& given) const {
    std::vector<nb::object> slots;
    slots.reserve(given.size() + makers_.size());
    for (const nb::handle array : given) slots.push_back(nb::borrow(array));
    for (const nb::object& make : makers_) slots.push_back(make());
    const auto address = [&](int slot) -> char* {
      if (slot == no_slot) return nullptr;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): so the libraries give it.
      return reinterpret_cast<char*>(nb::cast<std::uintptr_t>(address_(slots.at(slot))));
    };
    Addresses addresses{};
    for (std::size_t at = 0; at < operands_.size(); ++at) addresses.at(at) = address(operands_[at]);
    const auto stream = launch_.device() == on_host ? 0 : nb::cast<std::uintptr_t>(stream_());
    if (start_.bytes > 0) {
      const char* const from = address(start_.source);
      char* const to = address(start_.target);
      if (start_.target < static_cast<int>(given.size())) {
        const std::less<> precedes;
        if (from != nullptr && precedes(from, to + start_.bytes) &&
            precedes(to, from + start_.bytes))
          return nb::none();
        launch_.run(stream, addresses, true);  // A call that is refused must leave out as it was.
      }
      fill(stream, to, from);
    }
    launch_.run(stream, addresses);
    if (results_.size() == 1) return slots.at(results_[0]);
    nb::list results;
    for (const int slot : results_) results.append(slots.at(slot));
    return pack_(results);
  }

 private:
  void fill([[maybe_unused]] std::uintptr_t stream, char* to, const char* from) const {
#ifdef KILN_C_HAS_CUDA
    if (launch_.device() != on_host)
      return copy_or_clear(launch_.device(), stream, to, from, start_.bytes);
#endif
    const nb::gil_scoped_release released;
    if (from == nullptr) {
      std::memset(to, 0, start_.bytes);
    } else {
      std::memcpy(to, from, start_.bytes);
    }
  }

  struct Start {
    int source, target;
    std::size_t bytes;
  };

  Launch launch_;
  nb::object stream_, address_, pack_;
  std::vector<nb::object> makers_;
  std::vector<int> operands_, results_;
  Start start_{};
};

}  // namespace kiln::python
