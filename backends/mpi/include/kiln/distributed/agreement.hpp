#pragma once

// How the ranks of a call come to one verdict. A rank that fails does no more local work, but goes
// on sending and receiving until the next `agree`, so no other waits for it in vain.

#include <mpi.h>

#include <algorithm>
#include <kiln/base/checker.hpp>
#include <kiln/base/types.hpp>
#include <string>
#include <vector>

namespace kiln::distributed {

// MPI returns errors only if the communicator's handler lets it.
inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw std::runtime_error(std::string("kiln::mpi: ") + text);
}

inline bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

// What every rank must give alike.
struct Term {
  const char* name;
  Index value;
  bool is_number = true;  // Whether the value would mean anything to the caller.
};

template <class T>
Term type_term(const char* name) {
  const int kind = std::is_integral_v<T> ? 1 + std::is_signed_v<T>
                                         : 3 * std::is_same_v<T, half> + 4 * detail::is_complex<T>;
  return {name, Index{sizeof(T)} * 8 + kind, false};
}

class Agreement {
 public:
  Agreement(const char* function, MPI_Comm communicator)
      : function_(function), comm_(communicator) {
    checker().require(mpi_is_running(), "call it between MPI_Init and MPI_Finalize");
    checker().require(comm_ != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    int joins_groups = 0;
    check_mpi(MPI_Comm_test_inter(comm_, &joins_groups));
    checker().require(joins_groups == 0, "the communicator is an intercommunicator");
    check_mpi(MPI_Comm_rank(comm_, &rank_));
    check_mpi(MPI_Comm_size(comm_, &ranks_));
  }

  detail::Checker checker() const { return detail::Checker(function_); }
  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int ranks() const { return ranks_; }

  // Runs local work unless some has failed, and keeps what it throws.
  template <class Work>
  void attempt(const Work& work) {
    if (failure_ != none) return;
    try {
      work();
    } catch (const std::invalid_argument& error) {
      fail(bad_argument, error.what());
    } catch (const std::exception& error) {
      fail(other, error.what());
    }
  }

  // Collective. Throws the first failed rank's error, or names the first term that differs. Every
  // function starts with one of these, of one size, so even calls that do not match are told so.
  void agree(std::vector<Term> terms = {}) {
    Index hash = 0;
    for (const char* letter = function_; *letter != '\0'; ++letter)
      hash = (hash * 31 + *letter) % 1000000007;
    terms.insert(terms.begin(), {"the function to call", hash, false});
    // The least complement gives the greatest value.
    std::vector<Index> least(1 + 2 * most_terms);
    least[0] = failure_ == none ? ranks_ : rank_;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      least.at(2 * i + 1) = terms[i].value;
      least.at(2 * i + 2) = ~terms[i].value;
    }
    check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, least.data(), 1 + 2 * most_terms, MPI_INT64_T, MPI_MIN, comm_));
    if (least[0] < ranks_) throw_failure_of(static_cast<int>(least[0]));
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Index low = least[2 * i + 1];
      const Index high = ~least[2 * i + 2];
      if (low == high) continue;
      detail::Checker("kiln::mpi")
          .require(false, "the ranks disagree on ", terms[i].name,
                   terms[i].is_number
                       ? ", from " + std::to_string(low) + " to " + std::to_string(high)
                       : "");
    }
  }

  // Collective. One value from each rank.
  template <class T>
  std::vector<T> gather(const T& own) const {
    std::vector<T> all(ranks_);
    check_mpi(MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm_));
    return all;
  }

 private:
  enum Failure { none, bad_argument, other };
  static constexpr int most_terms = 20;

  void fail(Failure failure, const char* message) {
    failure_ = failure;
    message_ = std::string(message) + " (on rank " + std::to_string(rank_) + ")";
  }

  [[noreturn]] void throw_failure_of(int culprit) {
    int head[] = {failure_, static_cast<int>(message_.size())};
    check_mpi(MPI_Bcast(head, 2, MPI_INT, culprit, comm_));
    message_.resize(head[1]);
    check_mpi(MPI_Bcast(message_.data(), head[1], MPI_CHAR, culprit, comm_));
    if (head[0] == bad_argument) throw std::invalid_argument(message_);
    throw std::runtime_error(message_);
  }

  const char* function_;
  MPI_Comm comm_;
  int rank_ = 0;
  int ranks_ = 0;
  Failure failure_ = none;
  std::string message_;
};

}  // namespace kiln::distributed
