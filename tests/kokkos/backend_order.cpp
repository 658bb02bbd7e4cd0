// Which of several backends gets a call.

#include "kokkos/views.hpp"

namespace kiln::dispatch {
namespace {

enum class Reply { takes, yields, declines };

template <int Number, Reply Gives>
struct Replying {
  template <class Place>
  struct Backend : portable::Backend<Place> {
    using Base = portable::Backend<Place>;
    using Queue = typename Base::Queue;
    using Base::Base;
    static constexpr bool is_portable = false;
    static constexpr bool is_generic = Number == 2;

    static Plan plan(Any<ops::Sum> /*problem*/, const typename Base::AnyDevice& /*device*/) {
      return Plan::accept().yielding_if(Gives == Reply::yields).only_if(Gives != Reply::declines);
    }

    template <class Op>
    static Table<Op, Queue> table() {
      static constexpr Row<Op, Queue> rows[] = {
          {Number == 1 ? "first" : "second", any_device, plan, nullptr}};
      return rows;
    }
  };
};

template <Reply First, Reply Second>
std::string_view winner(Path path = Path::automatic) {
  float result = 0;
  Options options;
  options.path = path;
  return dispatch<false, ops::Sum, Threads, Replying<1, First>::template Backend,
                  Replying<2, Second>::template Backend>(
             Kokkos::DefaultHostExecutionSpace(), SumProblem<float, float>{{}, &result}, options)
      .kernel.name;
}

TEST(BackendOrder, AYieldedCallComesBackUnlessALaterBackendTakesIt) {
  if (environment_forces_portable()) GTEST_SKIP() << "KILN_FORCE_PORTABLE is set";
  EXPECT_EQ((winner<Reply::takes, Reply::takes>()), "first");
  EXPECT_EQ((winner<Reply::yields, Reply::takes>()), "second");
  EXPECT_EQ((winner<Reply::yields, Reply::declines>()), "first");
  EXPECT_EQ((winner<Reply::yields, Reply::yields>()), "first");
  EXPECT_EQ((winner<Reply::declines, Reply::yields>()), "second");
  EXPECT_EQ((winner<Reply::declines, Reply::declines>()), "kiln::portable::sum");
  EXPECT_EQ((winner<Reply::yields, Reply::declines>(Path::portable)), "kiln::portable::sum");
  EXPECT_EQ((winner<Reply::takes, Reply::takes>(Path::generic)), "second");
  EXPECT_EQ((winner<Reply::takes, Reply::declines>(Path::generic)), "kiln::portable::sum");
}

}  // namespace
}  // namespace kiln::dispatch
