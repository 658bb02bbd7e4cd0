#pragma once

// Programmatic dependent launch: a kernel's launch overlaps the end of the one before it in the
// stream (sm_90 and later).

namespace kiln::cuda::ptx {

// A kernel that is started early calls this before it touches global memory. It waits for the
// results of the kernel before, and lets the one after start early too.
inline __device__ void grid_dependency_sync() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace kiln::cuda::ptx
