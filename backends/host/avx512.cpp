#include "forms.hpp"

#ifdef KILN_HOST_X86
KILN_TARGET_BEGIN("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
#include "simd/avx512.hpp"
// The loops use the vectors above.
#include "loops/all.hpp"
KILN_TARGET_END

const kiln::host::Loops& kiln::host::avx512_loops() { return all_loops; }
#endif
