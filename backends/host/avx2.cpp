#include "forms.hpp"

#ifdef KILN_HOST_X86
KILN_TARGET_BEGIN("avx2,fma,f16c")
#include "simd/avx2.hpp"
// The loops use the vectors above.
#include "loops/all.hpp"
KILN_TARGET_END

const kiln::host::Loops& kiln::host::avx2_loops() { return all_loops; }
#endif
