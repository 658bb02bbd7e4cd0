#pragma once

// Programmatic dependent launch: a kernel's launch overlaps the end of the one before it in the
// stream (sm_90 and later).

namespace kiln::cuda::ptx {

inline __device__ void wait_for_kernel_before() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// It starts once every block of this one has called this or ended.
inline __device__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A kernel that is started early calls this before it touches global memory.
inline __device__ void grid_dependency_sync() {
  wait_for_kernel_before();
  let_next_kernel_start();
}

}  // namespace kiln::cuda::ptx
