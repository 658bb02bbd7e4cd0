// For the rehearsal of tests/first-run: in this program, every paired kernel hangs.

#include "model/state.hpp"

namespace kiln::model {

[[maybe_unused]] const bool hangs = (first_fault = Fault::pairs_hang, true);

}  // namespace kiln::model
