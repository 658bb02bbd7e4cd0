#pragma once

#include <kiln/cuda/cuda.hpp>

namespace kiln::cuda {

inline constexpr Device a100{80, 108};
inline constexpr Device consumer{89, 128};
inline constexpr Device h100{90, 132};
inline constexpr Device b200{100, 148};
inline constexpr Device b300{103, 148};

#ifdef KILN_WITHOUT_SM100
inline constexpr bool has_sm100 = false;
#else
inline constexpr bool has_sm100 = true;
#endif

}  // namespace kiln::cuda
