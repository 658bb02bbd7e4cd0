#include "simd/plain.hpp"
// The loops use the vectors above.
#include "loops/all.hpp"

const kiln::host::Loops& kiln::host::plain_loops() { return all_loops; }
