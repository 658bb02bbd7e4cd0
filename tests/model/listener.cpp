// Fails any test during which a kernel broke one of the model's rules.

#include <gtest/gtest.h>

#include "model/state.hpp"

namespace kiln::model {
namespace {

class Listener : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    if (const std::string rule = broken_rule(); !rule.empty()) ADD_FAILURE() << "model: " << rule;
  }
};

[[maybe_unused]] const bool listens = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new Listener);
  return true;
}();

}  // namespace
}  // namespace kiln::model
