#pragma once

// The tile kernels take a large batch-fastest argument as a dense copy in scratch memory, unless
// they pack it anyway.

#include <utility>

#include "batched_gemm/kernels.hpp"
#include "blocks/packed_tiles.hpp"

namespace kiln::cuda::batched_gemm {

// Between batch-fastest matrices and dense, column-major ones. It reads `fastest` if that is const,
// and writes it otherwise.
template <class U>
cudaError_t regroup(const Strided<U, 3>& fastest, std::remove_const_t<U>* dense,
                    cudaStream_t stream);

template <class U>
Index copy_bytes(const Strided<U, 3>& x) {
  return varies_fastest(x) ? detail::ceil_div(bytes_of(x), cache_line) * cache_line : 0;
}

template <class In>
inline constexpr bool copies_operands = sizeof(In) == sizeof(double);

template <class In, class Out>
Index copies_bytes(const BatchedGemmProblem<In, Out>& p) {
  return (copies_operands<In> ? copy_bytes(p.a) + copy_bytes(p.b) : 0) + copy_bytes(p.c);
}

// Calls `multiply(problem, the memory after the copies)`.
template <class T, class Multiply>
cudaError_t on_copies(const BatchedGemmProblem<T, T>& p, char* memory, cudaStream_t stream,
                      const Multiply& multiply) {
  BatchedGemmProblem<T, T> dense = p;
  const auto replace = [&](auto& x, bool is_read) {
    if (!varies_fastest(x)) return cudaSuccess;
    const Strided<const T, 3> given = x;
    T* const copy = reinterpret_cast<T*>(std::exchange(memory, memory + copy_bytes(x)));
    x = transposed(row_major(copy, x.extent[0], x.extent[2], x.extent[1]));
    return is_read ? regroup(given, copy, stream) : cudaSuccess;
  };
  if constexpr (copies_operands<T>) {
    KILN_TRY(replace(dense.a, true));
    KILN_TRY(replace(dense.b, true));
  }
  KILN_TRY(replace(dense.c, p.beta != 0));
  KILN_TRY(multiply(dense, memory));
  return varies_fastest(p.c) ? regroup(p.c, dense.c.data, stream) : cudaSuccess;
}

}  // namespace kiln::cuda::batched_gemm
