#pragma once

// Rounds of messages between submatrices on different ranks. A round is described, started and
// finished, and the instance is free for other work in between. A staged round leaves the device
// only at its first `poll`, so that its copies run beside whatever has been queued by then.

#include <climits>
#include <functional>
#include <kiln/distributed/call.hpp>
#include <kiln/distributed/copy.hpp>
#include <kiln/mpi/options.hpp>
#include <utility>

namespace kiln::distributed {

template <class Exec, class T>
class Exchange {
 public:
  // Messages are packed by rows or by columns, alike on every rank.
  Exchange(Call<Exec>& call, mpi::Transport transport, bool by_rows)
      : call_(call), transport_(transport), by_rows_(by_rows) {}

  // Takes room for this many entries to send and to receive in a round, from `memory` on.
  void reserve(T* memory, Index out, Index in) {
    using mpi::Transport;
    call_.checker().require(transport_ >= Transport::automatic && transport_ <= Transport::direct,
                            "transport is ", static_cast<int>(transport_));
    call_.checker().require(std::max(out, in) <= INT_MAX, "a round of ", std::max(out, in),
                            " entries is too long for MPI; choose a narrower panel");
    staged_ =
        call_.ranks() > 1 && (transport_ == Transport::automatic ? !detail::is_host<Exec>
                                                                 : transport_ == Transport::staged);
    out_ = memory;
    in_ = memory + out;
    posted_out_ = staged_ ? call_.template borrow_pinned<T>(out + in) : memory;
    posted_in_ = posted_out_ + out;
    call_.zero(out_, out);  // Packing skips the entries above a diagonal.
  }

  bool is_staged() const { return staged_; }

  Submatrix<T> submatrix(T* memory, const Area& area) const {
    return packed(memory, area, by_rows_);
  }

  void copy(const Submatrix<const T>& from, const Submatrix<T>& to, Put put = Put::assign) {
    call_.attempt([&] { distributed::copy(call_.exec, call_.options, from, to, put); });
  }

  // Fills each rank's `to` from the `from` of all ranks. `held(rank)` and `wanted(rank)` give the
  // areas of those submatrices, and may leave out a peer if it leaves this rank out in turn.
  template <class Held, class Wanted>
  void route(const Submatrix<const T>& from, const Held& held, const Submatrix<T>& to,
             const Wanted& wanted) {
    if (!is_inside(from, to)) copy(from, to);
    for (int step = 1; step < call_.ranks(); ++step) {
      const int peer = (call_.rank() + step) % call_.ranks();
      if (const Area area = meet(from.area, wanted(peer)); area.size() > 0) send(peer, from, area);
      if (const Area area = meet(held(peer), to.area); area.size() > 0) {
        receives_.push_back({peer, area, received_, to});
        received_ += area.size();
      }
    }
  }

  void start() {
    begin([this] {
      hand_over(posted_out_, out_, sent_);
      for (const Message& m : receives_) {
        check_mpi(MPI_Irecv(posted_in_ + m.offset, count(m.area), type(), m.peer, 0, call_.comm(),
                            &requests_.emplace_back()));
      }
      for (const Message& m : sends_) {
        check_mpi(MPI_Isend(posted_out_ + m.offset, count(m.area), type(), m.peer, 0, call_.comm(),
                            &requests_.emplace_back()));
      }
    });
  }

  // Starts a round that gives every rank the root's packed submatrix, and its `word` if there is
  // one.
  void start_broadcast(const Submatrix<T>& all, int root, int* word = nullptr) {
    begin([this, all, root, word] {
      T* const posted = staged_ ? posted_in_ : all.data.data;
      hand_over(posted, all.data.data, call_.rank() == root ? all.area.size() : 0);
      if (transport_ == mpi::Transport::direct) {
        // Open MPI's nonblocking collectives take a GPU's memory only through UCX.
        check_mpi(MPI_Bcast(posted, count(all.area), type(), root, call_.comm()));
      } else {
        check_mpi(MPI_Ibcast(posted, count(all.area), type(), root, call_.comm(),
                             &requests_.emplace_back()));
      }
      if (word != nullptr)
        check_mpi(MPI_Ibcast(word, 1, MPI_INT, root, call_.comm(), &requests_.emplace_back()));
      if (call_.rank() != root) broadcast_ = all;
    });
  }

  // Many MPIs move data only inside their calls.
  void poll() {
    post();
    int done = 0;
    if (!requests_.empty())
      check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done,
                            MPI_STATUSES_IGNORE));
  }

  void finish() {
    post();
    if (!requests_.empty())
      check_mpi(
          MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    take_back(in_, received_);
    take_back(broadcast_.data.data, broadcast_.area.size());
    for (const Message& m : receives_) copy(submatrix(in_ + m.offset, m.area).read_only(), m.to);
    requests_.clear();
    sends_.clear();
    receives_.clear();
    sent_ = received_ = 0;
    broadcast_ = {};
  }

  // A whole round, which adds every rank's packed submatrix into the root's.
  void reduce(const Submatrix<T>& all, int root) {
    if (call_.ranks() == 1) return;
    const bool is_root = call_.rank() == root;
    T* const posted = staged_ ? posted_in_ : all.data.data;
    call_.attempt([&] { call_.wait(); });
    hand_over(posted, all.data.data, all.area.size());
    check_mpi(MPI_Reduce(is_root ? MPI_IN_PLACE : posted, is_root ? posted : nullptr,
                         count(all.area), type(), MPI_SUM, root, call_.comm()));
    if (is_root) take_back(all.data.data, all.area.size());
  }

 private:
  struct Message {
    int peer;
    Area area;
    Index offset;
    Submatrix<T> to{};
  };

  static MPI_Datatype type() {
    static_assert(detail::is_real_or_complex<T>);
    constexpr bool is_single = std::is_same_v<detail::Real<T>, float>;
    if (detail::is_complex<T>) return is_single ? MPI_C_FLOAT_COMPLEX : MPI_C_DOUBLE_COMPLEX;
    return is_single ? MPI_FLOAT : MPI_DOUBLE;
  }
  static int count(const Area& area) { return static_cast<int>(area.size()); }

  // Whether `from` is part of `to` itself.
  static bool is_inside(const Submatrix<const T>& from, const Submatrix<T>& to) {
    return from.data.data == to.within(from.area.rows, from.area.columns).data.data;
  }

  // An area that goes to several peers is packed once.
  void send(int peer, const Submatrix<const T>& from, const Area& area) {
    const auto same = std::find_if(sends_.begin(), sends_.end(),
                                   [&](const Message& m) { return m.area == area; });
    if (same != sends_.end()) return sends_.push_back({peer, area, same->offset});
    copy(from, submatrix(out_ + sent_, area));
    sends_.push_back({peer, area, sent_});
    sent_ += area.size();
  }

  // The wait is for the packing, and also frees the buffers from the round before.
  void begin(std::function<void()> messages) {
    if (call_.ranks() == 1) return;
    call_.attempt([&] { call_.wait(); });
    unposted_ = std::move(messages);
    if (!staged_) post();
  }

  void post() {
    if (unposted_) std::exchange(unposted_, nullptr)();
  }

  void hand_over(T* posted, const T* own, Index entries) {
    if (staged_) call_.attempt([&] { call_.stage_out(posted, own, entries); });
  }

  void take_back(T* own, Index entries) {
    if (staged_) call_.attempt([&] { call_.stage_in(own, posted_in_, entries); });
  }

  Call<Exec>& call_;
  mpi::Transport transport_;
  bool by_rows_;
  bool staged_ = false;
  T *out_ = nullptr, *in_ = nullptr;
  T *posted_out_ = nullptr, *posted_in_ = nullptr;  // What MPI sees of them.
  Index sent_ = 0, received_ = 0;
  std::vector<Message> sends_, receives_;
  std::function<void()> unposted_;
  std::vector<MPI_Request> requests_;
  Submatrix<T> broadcast_;
};

}  // namespace kiln::distributed
