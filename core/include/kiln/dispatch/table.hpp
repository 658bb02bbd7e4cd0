#pragma once

// A backend has one table for each operation that it serves, and a row in it for each kernel.
// Selection, the queries, retirement and the self-check all read these rows. Free of Kokkos.

#include <cstddef>
#include <cstring>
#include <kiln/base/list.hpp>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace kiln::dispatch {

// A reference to a problem of the operation `Op`, of any of its element types. With it a table is
// one plain array, and a function that visits it is compiled for all the types.
template <class Op>
class Any {
 public:
  template <class Problem, int Place = Op::Problems::template find<Problem>(),
            std::enable_if_t<Place >= 0, int> = 0>
  Any(const Problem& problem) : problem_(&problem), place_(Place) {}

  template <class Visit>
  auto visit(const Visit& use) const {
    return visit_among(use, typename Op::Problems{});
  }

  // The problem, which must have the type of `other`.
  template <class Problem>
  const Problem& like(const Problem& /*other*/) const {
    return *static_cast<const Problem*>(problem_);
  }

 private:
  template <class Visit, class First, class... Rest>
  auto visit_among(const Visit& use, ops::List<First, Rest...> /*all*/) const {
    using Result = decltype(use(std::declval<const First&>()));
    static constexpr Result (*calls[])(const Visit&, const void*) = {call<Result, First, Visit>,
                                                                     call<Result, Rest, Visit>...};
    return calls[place_](use, problem_);
  }

  template <class Result, class Problem, class Visit>
  static Result call(const Visit& use, const void* problem) {
    return use(*static_cast<const Problem*>(problem));
  }

  const void* problem_;
  int place_;
};

// A row's answer to a problem: how it would run it, or that it will not.
class Plan {
 public:
  static Plan accept(std::size_t workspace_bytes = 0) {
    Plan plan;
    plan.workspace_bytes_ = workspace_bytes;
    return plan;
  }

  // The parameters are a small struct of the row's own, which its `launch` gets back.
  template <class Parameters>
  static Plan accept(std::size_t workspace_bytes, const Parameters& parameters) {
    static_assert(std::is_trivially_copyable_v<Parameters> && sizeof(Parameters) <= capacity);
    Plan plan = accept(workspace_bytes);
    std::memcpy(plan.parameters_, &parameters, sizeof(Parameters));
    return plan;
  }

  // The reason must outlive the program's calls, as a literal does.
  static Plan decline(std::string_view reason) {
    Plan plan = accept().only_if(false);
    plan.reason_ = reason;
    return plan;
  }

  // Unless it `suits`, the problem is left to another row, and no reason is needed.
  Plan only_if(bool suits) const {
    Plan plan = *this;
    plan.accepts_ = accepts_ && suits;
    return plan;
  }

  // If it `is_slower` than a vendor's library, a backend that has one for the problem goes first.
  Plan yielding_if(bool is_slower) const {
    Plan plan = *this;
    plan.yields_ = is_slower;
    return plan;
  }

  // The same with another amount of memory.
  Plan taking(std::size_t workspace_bytes) const {
    Plan plan = *this;
    plan.workspace_bytes_ = workspace_bytes;
    return plan;
  }

  explicit operator bool() const { return accepts_; }
  bool yields() const { return yields_; }
  std::string_view reason() const { return reason_; }
  // What an empty Workspace would hold after the call.
  std::size_t workspace_bytes() const { return workspace_bytes_; }

  template <class Parameters>
  Parameters parameters() const {
    Parameters parameters;
    std::memcpy(static_cast<void*>(&parameters), parameters_, sizeof(Parameters));
    return parameters;
  }

 private:
  static constexpr std::size_t capacity = 64;

  bool accepts_ = true;
  bool yields_ = false;
  std::string_view reason_;
  std::size_t workspace_bytes_ = 0;
  char parameters_[capacity] = {};
};

// A backend's `Queue` says where work goes. Its member `device` is all that a plan may know of the
// machine, and its `Result` is what a launch returns.
template <class Op, class Queue>
struct Row {
  using Device = decltype(Queue::device);

  std::string_view name;
  bool (*needs)(const Device&);
  // A pure function. It looks at addresses, but never through them.
  Plan (*plan)(Any<Op>, const Device&);
  typename Queue::Result (*launch)(Any<Op>, const Plan&, const Queue&);
  // For a kernel with many configurations: what a plan adds to its name.
  std::string (*suffix)(const Plan&) = nullptr;
  // For a kernel in which a mistake would hang the device. Later rows serve until it has passed.
  bool awaits_self_check = false;
};

// For the `needs` of a row that has none.
template <class Device>
bool any_device(const Device& /*device*/) {
  return true;
}

// Empty for a kernel that is in service. A backend that retires kernels overloads these.
template <class Device>
std::string_view why_retired(const Device& /*device*/, std::string_view /*kernel*/) {
  return {};
}

template <class Device>
std::string_view why_unchecked(const Device& /*device*/, std::string_view /*kernel*/) {
  return {};
}

// The same text, in memory that is never freed: queries return views.
inline std::string_view lasting(std::string text) {
  static auto& texts = *new std::set<std::string>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return *texts.insert(std::move(text)).first;
}

template <class Op, class Queue>
struct Selection {
  const Row<Op, Queue>* row = nullptr;
  Plan plan;
  // Why there is no row, or which kernel out of service this one stands in for.
  std::string_view reason;

  explicit operator bool() const { return row != nullptr; }

  std::string_view name() const {
    if (row == nullptr) return {};
    return row->suffix == nullptr ? row->name : lasting(std::string(row->name) + row->suffix(plan));
  }
};

template <class Op, class Queue>
class Table {
 public:
  using Entry = Row<Op, Queue>;
  using Explain = std::string_view (*)(Any<Op>);

  // `why_none` gives the reason on a device that none of the rows is built for.
  template <std::size_t Count>
  constexpr Table(const Entry (&rows)[Count], Explain why_none = nullptr)
      : begin_(rows), end_(rows + Count), why_none_(why_none) {}

  const Entry* begin() const { return begin_; }
  const Entry* end() const { return end_; }

  // The first row that the device can run, that accepts, and that is in service.
  Selection<Op, Queue> select(Any<Op> problem, const typename Entry::Device& device) const {
    std::string_view retired, declined;
    for (const Entry& row : *this) {
      if (!row.needs(device)) continue;
      const Plan plan = row.plan(problem, device);
      if (plan) {
        std::string_view why = why_retired(device, row.name);
        if (why.empty() && row.awaits_self_check) why = why_unchecked(device, row.name);
        if (why.empty()) return {&row, plan, retired};
        if (retired.empty()) retired = why;
      } else if (declined.empty()) {
        declined = plan.reason();
      }
    }
    if (declined.empty() && why_none_ != nullptr) declined = why_none_(problem);
    return {nullptr, {}, retired.empty() ? declined : retired};
  }

 private:
  const Entry* begin_;
  const Entry* end_;
  Explain why_none_;
};

}  // namespace kiln::dispatch
