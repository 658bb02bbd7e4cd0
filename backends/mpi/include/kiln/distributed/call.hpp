#pragma once

// One collective call on one rank: its instance, its options and the memory that it has borrowed.

#include <cstring>
#include <kiln/detail/views.hpp>
#include <kiln/dispatch/dispatcher.hpp>
#include <kiln/distributed/agreement.hpp>

namespace kiln::distributed {

template <class Exec>
class Call : public Agreement {
 public:
  Call(const char* function, const Exec& instance, MPI_Comm communicator,
       const kiln::Options& given)
      : Agreement(function, communicator),
        exec(instance),
        options(given),
        region_([=] { return function; }) {
    attempt([&] { dispatch::check(options); });
  }

  // For a call with many local ones, each of which would otherwise allocate.
  void keep_scratch() {
    if (options.workspace == nullptr) options.workspace = &own_;
  }

  // Memory of the execution space, which local calls leave alone. Once for each call.
  template <class T>
  T* borrow(Index count) {
    panels_ = dispatch::borrow(exec, options.workspace, Workspace::Part::panels,
                               std::max<Index>(count, 1) * sizeof(T));
    return static_cast<T*>(panels_.get());
  }

  // The same in host memory, after `keep_scratch`.
  template <class T>
  T* borrow_pinned(Index count) {
    using Space = std::conditional_t<detail::is_host<Exec>, Kokkos::HostSpace, detail::PinnedSpace>;
    const std::size_t bytes = std::max<Index>(count, 1) * sizeof(T);
    Workspace::Block& block = options.workspace->block(Workspace::Part::pinned);
    if (!block.fits(bytes, Space::name(), 0)) {
      const auto release = [bytes](void* memory) {
        Space().deallocate("kiln::pinned", memory, bytes);
      };
      block = {{Space().allocate("kiln::pinned", bytes), release}, bytes, Space::name(), 0};
    }
    return static_cast<T*>(block.memory.get());
  }

  // These are queued on the instance.
  template <class T>
  void upload(T* to, const T* from, Index count) const {
    copy<Memory, Kokkos::HostSpace>(exec, to, from, count * sizeof(T));
  }
  template <class T>
  void download(T* to, const T* from, Index count) const {
    copy<Kokkos::HostSpace, Memory>(exec, to, from, count * sizeof(T));
  }
  template <class T>
  void zero(T* data, Index count) const {
    if constexpr (detail::is_host<Exec>) {
      wait();
      std::fill_n(data, count, T{0});
    } else {
      Kokkos::deep_copy(exec, Bytes<char, Memory>(reinterpret_cast<char*>(data), count * sizeof(T)),
                        char{0});
    }
  }

  // The same two on another instance, if `open_copier` has made one. They wait for the copy.
  template <class T>
  void stage_in(T* to, const T* from, Index count) const {
    stage<Memory, Kokkos::HostSpace>(to, from, count * sizeof(T));
  }
  template <class T>
  void stage_out(T* to, const T* from, Index count) const {
    stage<Kokkos::HostSpace, Memory>(to, from, count * sizeof(T));
  }
  void open_copier() { copier_ = detail::instance_beside(exec); }

  void wait() const { detail::fence(exec, "kiln::mpi::wait"); }

  // Collective. Waits for the local work, and then for the verdict of all ranks.
  void settle() {
    attempt([&] { wait(); });
    agree();
  }

  const Exec exec;
  kiln::Options options;

 private:
  using Memory = typename Exec::memory_space;
  template <class T, class Space>
  using Bytes = Kokkos::View<T*, Space, Kokkos::MemoryUnmanaged>;

  template <class To, class From>
  void copy([[maybe_unused]] const Exec& on, void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) return;
    if constexpr (detail::is_host<Exec>) {
      wait();
      std::memcpy(to, from, bytes);
    } else {
      Kokkos::deep_copy(on, Bytes<char, To>(static_cast<char*>(to), bytes),
                        Bytes<const char, From>(static_cast<const char*>(from), bytes));
    }
  }

  template <class To, class From>
  void stage(void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) return;
    const dispatch::Region region([] { return "kiln::mpi::staging"; });
    copy<To, From>(copier_, to, from, bytes);
    detail::fence(copier_, "kiln::mpi::staging");
  }

  Exec copier_ = exec;
  dispatch::Region region_;
  detail::DefaultFloatingPoint environment_;  // For the sums that join the ranks' results.
  Workspace own_;
  std::shared_ptr<void> panels_;
};

}  // namespace kiln::distributed
