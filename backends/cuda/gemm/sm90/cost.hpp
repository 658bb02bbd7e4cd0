#pragma once

// How long a tiling takes on Hopper.

#include "gemm/sm90/configs.hpp"

namespace kiln::cuda::sm90 {

// An operand, as the kernel will find it.
struct Side {
  Index all_rows;
  Index rows;  // Of a pass.
  bool mn_major, packed;
  int alignment;  // Of its lines, in bytes up to 128.

  Side(const Passes& passes, const GemmOperand& operand, Index its_rows);

  // Lines that split a 32-byte sector take TMA twice as long.
  bool splits_sectors() const { return alignment < 32; }
};

class Estimate {
 public:
  // `a` and `b` are the problem's, whether or not the tiling swaps them.
  Estimate(const Side& a, const Side& b, Index k, const Tiling& tiling, int multiprocessors);

  Index patches() const { return a_.patches() * b_.patches(); }
  double cycles(int splits) const;

 private:
  struct Tiled : Side {
    int tile;
    int patch;  // In tiles.

    Index patches() const { return detail::ceil_div(rows, Index{tile} * patch); }
    double lines() const;
  };

  static double packing(const Side& a, const Side& b, Index k);

  double sums() const { return static_cast<double>(a_.rows * b_.rows); }
  double tile_sums() const { return a_.lines() * b_.lines(); }
  int stage_bytes() const { return (a_.tile + b_.tile) * line_bytes; }
  int stages(int splits) const;
  bool stores_wait() const;
  double weighted_requests() const;
  double step(double requests_in_wave, int splits) const;
  double later_tile(double multiplying, Index waves, Index steps, int splits) const;
  double in_dram(double busy) const;
  double adding(int splits) const;

  Tiled a_, b_;
  Index k_;
  Tiling tiling_;
  Index clusters_;
  bool unaligned_output_;
  double packing_;
};

}  // namespace kiln::cuda::sm90
