#pragma once

// Predicated accesses to global memory, of one number or several. From an `if`, the compiler makes
// a branch for each, or splits a pair, or makes each load wait for the address of the one before.

namespace kiln::cuda::ptx {

inline __device__ void load_if(bool wanted, float& x, const float* from) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f32 %0, [%1]; }"
               : "+f"(x)
               : "l"(from), "r"(int{wanted}));
}

inline __device__ void load_if(bool wanted, float (&x)[2], const float* from) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.f32 {%0, %1}, [%2]; }"
               : "+f"(x[0]), "+f"(x[1])
               : "l"(from), "r"(int{wanted}));
}

inline __device__ void load_if(bool wanted, double& x, const double* from) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.global.f64 %0, [%1]; }"
               : "+d"(x)
               : "l"(from), "r"(int{wanted}));
}

inline __device__ void load_if(bool wanted, double (&x)[2], const double* from) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p ld.global.v2.f64 {%0, %1}, [%2]; }"
               : "+d"(x[0]), "+d"(x[1])
               : "l"(from), "r"(int{wanted}));
}

inline __device__ void store_if(bool wanted, float* to, float x) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.f32 [%0], %1; }"
               :
               : "l"(to), "f"(x), "r"(int{wanted}));
}

inline __device__ void store_if(bool wanted, float* to, const float (&x)[2]) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p st.global.v2.f32 [%0], {%1, %2}; }"
               :
               : "l"(to), "f"(x[0]), "f"(x[1]), "r"(int{wanted}));
}

inline __device__ void store_if(bool wanted, float* to, const float (&x)[4]) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p st.global.v4.f32 [%0], {%1, %2, %3, %4}; }"
               :
               : "l"(to), "f"(x[0]), "f"(x[1]), "f"(x[2]), "f"(x[3]), "r"(int{wanted}));
}

inline __device__ void store_if(bool wanted, double* to, double x) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p st.global.f64 [%0], %1; }"
               :
               : "l"(to), "d"(x), "r"(int{wanted}));
}

inline __device__ void store_if(bool wanted, double* to, const double (&x)[2]) {
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %3, 0; @p st.global.v2.f64 [%0], {%1, %2}; }"
               :
               : "l"(to), "d"(x[0]), "d"(x[1]), "r"(int{wanted}));
}

}  // namespace kiln::cuda::ptx
