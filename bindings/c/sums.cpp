// Sums, dot products and scans.

#include "c/call.hpp"

namespace kiln::bindings {
namespace {

template <class In, class Out>
using Sums = std::bool_constant<detail::sums_into<In, Out>>;

Offsets offsets_of(Call& call, const kiln_array* offsets, const kiln_array& x) {
  call.require_rank("x", x, 1, offsets == nullptr ? 2 : 1);
  Offsets found;
  if (offsets == nullptr) return found;
  using Integers = ops::List<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
  call.among(Integers{}, "offsets", *offsets, [&](auto zero) {
    found = call.take<const decltype(zero), 1>("offsets", *offsets, 1);
  });
  return found;
}

template <class T>
T* scalar(Call& call, const char* name, const kiln_array& array) {
  return call.take<T, 1>(name, array, 0, 0).data;
}

kiln_status scan(ScanKind kind, const kiln_options* options, const kiln_array& x,
                 const kiln_array* offsets, const kiln_array& y, const kiln_array* total) {
  return guarded(detail::scan_name(kind), options, [&](Call& call) {
    const Offsets segments = offsets_of(call, offsets, x);
    call.among_pairs<Sums>(Elements{}, "x", x, "y", y, [&](auto in, auto out) {
      using In = decltype(in);
      using Out = decltype(out);
      const auto from = call.take<const In, 2>("x", x);
      const auto to = call.take<Out, 2>("y", y, x.rank, x.rank);
      if (x.rank == 1 && !segments) {
        call.run(ScanProblem<In, Out>{kind, slice(from, 0), slice(to, 0),
                                      total ? scalar<Out>(call, "total", *total) : nullptr});
      } else {
        call.run(SegmentedScanProblem<In, Out>{
            kind, from, to, segments,
            total ? call.take<Out, 1>("total", *total, 1) : Strided<Out, 1>{}});
      }
    });
  });
}

}  // namespace

extern "C" {

kiln_status kiln_sum(const kiln_options* options, kiln_array x, const kiln_array* offsets,
                     kiln_array result) {
  return guarded("kiln::sum", options, [&](Call& call) {
    const Offsets segments = offsets_of(call, offsets, x);
    call.among_pairs<Sums>(Elements{}, "x", x, "result", result, [&](auto in, auto out) {
      using In = decltype(in);
      using Out = decltype(out);
      const auto from = call.take<const In, 2>("x", x);
      if (x.rank == 1 && !segments) {
        call.run(SumProblem<In, Out>{slice(from, 0), scalar<Out>(call, "result", result)});
      } else {
        call.run(
            SegmentedSumProblem<In, Out>{from, call.take<Out, 1>("result", result, 1), segments});
      }
    });
  });
}

kiln_status kiln_dot(const kiln_options* options, kiln_array x, kiln_array y, kiln_array result) {
  return guarded("kiln::dot", options, [&](Call& call) {
    call.among_pairs<Sums>(Floating{}, "x", x, "result", result, [&](auto in, auto out) {
      using In = decltype(in);
      using Out = decltype(out);
      call.run(DotProblem<In, Out>{call.take<const In, 2>("x", x, 1),
                                   call.take<const In, 2>("y", y, 1),
                                   call.take<Out, 1>("result", result)});
    });
  });
}

kiln_status kiln_inclusive_scan(const kiln_options* options, kiln_array x,
                                const kiln_array* offsets, kiln_array y, const kiln_array* total) {
  return scan(ScanKind::inclusive, options, x, offsets, y, total);
}

kiln_status kiln_exclusive_scan(const kiln_options* options, kiln_array x,
                                const kiln_array* offsets, kiln_array y, const kiln_array* total) {
  return scan(ScanKind::exclusive, options, x, offsets, y, total);
}

}  // extern "C"

}  // namespace kiln::bindings
