/* Fits a parabola to each of many series at once, by the normal equations.
 *
 *   cc least_squares.c $(pkg-config --cflags --libs kiln)
 */

#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>

enum { series = 1000, points = 20, terms = 3 };

static double design[series][points][terms], data[series][points];
static double normal[series][terms][terms], fit[series][terms];
static int info[series];

static void check(kiln_status status) {
  if (status == KILN_SUCCESS) return;
  fprintf(stderr, "%s\n", kiln_message());
  exit(EXIT_FAILURE);
}

static kiln_array matrices(const void* first, int rows, int columns) {
  return kiln_batch(kiln_row_major(KILN_F64, first, rows, columns), series, rows * columns);
}

int main(void) {
  for (int s = 0; s < series; ++s) {
    for (int i = 0; i < points; ++i) {
      const double t = (i + s % 7) / 10.0;
      design[s][i][0] = 1;
      design[s][i][1] = t;
      design[s][i][2] = t * t;
      data[s][i] = s - 2 * t + 3 * t * t;
    }
  }

  const kiln_array x = matrices(design, points, terms), y = matrices(data, points, 1);
  const kiln_array a = matrices(normal, terms, terms), b = matrices(fit, terms, 1);
  check(kiln_syrk(NULL, 'L', 'T', kiln_real(1), x, kiln_real(0), a));
  check(kiln_gemm(NULL, 'T', 'N', kiln_real(1), x, y, kiln_real(0), b));
  check(kiln_cholesky(NULL, 'L', a, NULL, kiln_vector(KILN_I32, info, series)));
  check(kiln_cholesky_solve(NULL, 'L', a, b));

  int wrong = 0;
  for (int s = 0; s < series; ++s) {
    const double error = fit[s][2] - 3;
    wrong += info[s] != 0 || !(error * error < 1e-16);
  }
  printf("%d of %d fits are wrong\n", wrong, series);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
