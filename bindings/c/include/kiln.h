/* Kiln from C. Each function has the contract of its namesake in C++: see docs/api/. */

#ifndef KILN_H
#define KILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors. After the first three, nothing has been written. */

typedef enum {
  KILN_SUCCESS,
  KILN_INVALID_ARGUMENT, /* A wrong rank, extent, letter or option, or an illegal overlap. */
  KILN_WRONG_TYPE,
  KILN_UNSUPPORTED, /* This build has no kernel for the call in that place. */
  KILN_OUT_OF_MEMORY,
  KILN_FAILURE /* Of CUDA, of Kokkos or of the self-check. */
} kiln_status;

/* Why this thread's last call failed. It is valid until the thread's next call. */
const char* kiln_message(void);

/* Arrays. Indices are mathematical, with the batch first. */

typedef enum {
  KILN_F16 = 1,
  KILN_BF16,
  KILN_F32,
  KILN_F64,
  KILN_C64, /* Two floats. */
  KILN_C128,
  KILN_I8,
  KILN_U8, /* bool too. */
  KILN_I16,
  KILN_U16,
  KILN_I32,
  KILN_U32,
  KILN_I64,
  KILN_U64
} kiln_type;

typedef struct {
  void* data;
  int type; /* A kiln_type. */
  int rank; /* 0 to 3. */
  int64_t extent[3];
  int64_t stride[3]; /* In elements, and not negative. */
} kiln_array;

kiln_array kiln_scalar(kiln_type type, const void* data);
kiln_array kiln_vector(kiln_type type, const void* data, int64_t n);
kiln_array kiln_row_major(kiln_type type, const void* data, int64_t rows, int64_t columns);
kiln_array kiln_column_major(kiln_type type, const void* data, int64_t rows, int64_t columns);
/* `count` arrays like `first`, each `stride` elements after the one before. */
kiln_array kiln_batch(kiln_array first, int64_t count, int64_t stride);

/* alpha or beta. With real arrays, and in herk, `im` must be 0. */
typedef struct {
  double re, im;
} kiln_number;

kiln_number kiln_real(double value);

/* An NVFP4 tensor. Its values and scales are KILN_U8. */
typedef struct {
  kiln_array values;       /* (..., k/2) */
  kiln_array scales;       /* (..., k/16), or tiled */
  kiln_array global_scale; /* KILN_F32, of rank 0 to 2. Left zeroed, it stands for 1. */
  int divides;             /* Whether the global scale divides. */
  int is_tiled;            /* Whether the scales lie in cuBLASLt's tiles. */
} kiln_nvfp4;

/* Options. A null pointer stands for a struct of zeros, which holds the defaults. */

typedef enum {
  KILN_HOST,   /* Kokkos's default host space. Kokkos is started if it is not running. */
  KILN_OPENMP, /* OpenMP's threads, without starting Kokkos. */
  KILN_CUDA    /* A stream of the current device. */
} kiln_place;

typedef enum { KILN_ACCURACY_FULL, KILN_ACCURACY_FAST, KILN_ACCURACY_NATIVE } kiln_accuracy;

typedef struct kiln_workspace kiln_workspace;
typedef struct kiln_mixed_batch kiln_mixed_batch;

typedef struct {
  const char* kernel; /* It lasts as long as the program. */
  size_t workspace_bytes;
} kiln_query;

typedef struct {
  int place;    /* A kiln_place. */
  int accuracy; /* A kiln_accuracy, for cholesky and refined_solve. */
  void* stream; /* The cudaStream_t of KILN_CUDA. */
  kiln_workspace* workspace;
  const kiln_mixed_batch* mixed; /* For cholesky and its family, whose matrices are then vectors. */
  kiln_query* query; /* If it is set, a call makes its checks, fills it and runs nothing. */
} kiln_options;

/* Scratch memory that calls reuse, one call at a time. Null if memory has run out. */
kiln_workspace* kiln_workspace_create(void);
void kiln_workspace_destroy(kiln_workspace* workspace);

/* The orders, in host memory, of a mixed batch for calls in the options' place. It waits. */
kiln_status kiln_mixed_batch_create(const kiln_options* options, int64_t count, const int* orders,
                                    kiln_mixed_batch** batch);
void kiln_mixed_batch_destroy(kiln_mixed_batch* batch);

/* It waits, and fails if it has retired a kernel. The message then names it. */
kiln_status kiln_self_check(const kiln_options* options);

/* Cholesky and its family. Letters are the BLAS's, and `info` is KILN_I32. */

/* With a null `l` it works in place, and keeps the other triangle. Otherwise it zeroes that of `l`.
 */
kiln_status kiln_cholesky(const kiln_options* options, char uplo, kiln_array a, const kiln_array* l,
                          kiln_array info);
/* Of a + shift·I, for a real shift. It may skip the matrices whose shift is 0. */
kiln_status kiln_cholesky_shifted(const kiln_options* options, char uplo, kiln_array a,
                                  kiln_array shift, int skips_unshifted, const kiln_array* l,
                                  kiln_array info);
kiln_status kiln_cholesky_solve(const kiln_options* options, char uplo, kiln_array l, kiln_array b);
kiln_status kiln_cholesky_logdet(const kiln_options* options, kiln_array l, kiln_array logdet);
kiln_status kiln_cholesky_inverse(const kiln_options* options, char uplo, kiln_array l,
                                  kiln_array inverse);
/* It waits. `steps` is in host memory, and may be null. */
kiln_status kiln_refined_solve(const kiln_options* options, char uplo, kiln_array a, kiln_array b,
                               kiln_array x, kiln_array info, int* steps);

kiln_status kiln_trsm(const kiln_options* options, char side, char uplo, char trans, char diag,
                      kiln_number alpha, kiln_array a, kiln_array b);
kiln_status kiln_trmm(const kiln_options* options, char side, char uplo, char trans, char diag,
                      kiln_number alpha, kiln_array a, kiln_array b);
kiln_status kiln_syrk(const kiln_options* options, char uplo, char trans, kiln_number alpha,
                      kiln_array a, kiln_number beta, kiln_array c);
kiln_status kiln_herk(const kiln_options* options, char uplo, char trans, kiln_number alpha,
                      kiln_array a, kiln_number beta, kiln_array c);
kiln_status kiln_gemm(const kiln_options* options, char trans_a, char trans_b, kiln_number alpha,
                      kiln_array a, kiln_array b, kiln_number beta, kiln_array c);

/* NVFP4. Of each pair of products, the second takes a quantised x. */

/* y(tokens, n) = alpha·x·wᵀ + beta·y. */
kiln_status kiln_nvfp4_gemm(const kiln_options* options, float alpha, kiln_array x,
                            const kiln_nvfp4* w, float beta, kiln_array y);
kiln_status kiln_nvfp4_gemm_quantized(const kiln_options* options, float alpha, const kiln_nvfp4* x,
                                      const kiln_nvfp4* w, float beta, kiln_array y);
kiln_status kiln_gemv(const kiln_options* options, const kiln_nvfp4* a, kiln_array x, kiln_array y);
kiln_status kiln_gemv_quantized(const kiln_options* options, const kiln_nvfp4* a,
                                const kiln_nvfp4* x, kiln_array y);

kiln_status kiln_find_global_scale(const kiln_options* options, kiln_array x, kiln_array scale);
kiln_status kiln_quantize(const kiln_options* options, kiln_array x, const kiln_nvfp4* q);
kiln_status kiln_dequantize(const kiln_options* options, const kiln_nvfp4* q, kiln_array y);

/* Sums of x(n), of each row of x(rows, n), or, with `offsets`, of each segment of x(n). */

kiln_status kiln_sum(const kiln_options* options, kiln_array x, const kiln_array* offsets,
                     kiln_array result);
kiln_status kiln_dot(const kiln_options* options, kiln_array x, kiln_array y, kiln_array result);
/* `total` may be null. It has the type of y. */
kiln_status kiln_inclusive_scan(const kiln_options* options, kiln_array x,
                                const kiln_array* offsets, kiln_array y, const kiln_array* total);
kiln_status kiln_exclusive_scan(const kiln_options* options, kiln_array x,
                                const kiln_array* offsets, kiln_array y, const kiln_array* total);

#ifdef __cplusplus
}
#endif

#endif
