#pragma once

// What the model keeps in device memory, and the host's hold on it.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

#include "model/decode.hpp"

namespace kiln::model {

inline constexpr int lanes = 128;
inline constexpr int columns = 512;
inline constexpr int column_group = 4;
inline constexpr int most_blocks = 160;
inline constexpr int most_threads = 1024;
inline constexpr int queue_depth = 256;
inline constexpr int barrier_slots = 1024;

// A product, a copy or a commit.
struct Operation {
  Kind kind;
  bool accumulate;
  std::uint16_t blocks;   // Of the cluster, that a commit arrives at.
  std::uint32_t barrier;  // Its address in shared memory.
  std::uint64_t matrices[2];
  std::uint32_t instruction, column, fingerprint;
  std::uint16_t inputs[2];  // The columns of A, or of each operand's scales.
};

// A block's tensor memory, and the work that it has queued. A pair's is in the even block.
struct Block {
  unsigned warp, issuer, group;
  // A graph's replays have the same number, so the card's `progress` tells them apart.
  volatile unsigned long long left_by;  // As `Card::holder`.
  volatile unsigned allocated_at, left_at;
  unsigned first_column, column_count;
  bool relinquished;
  // Operations are numbered from 1.
  volatile unsigned issued, completed;
  volatile unsigned last_writer[columns / column_group], last_reader[columns / column_group];
  // What each thread has done since its last fence of the kind that this calls for.
  bool has_waited[most_threads], has_accessed[most_threads];
  // The barriers that a commit has arrived at since anyone last waited there.
  volatile bool unawaited[barrier_slots];
  Operation queue[queue_depth];
  alignas(16) float cell[lanes][columns];
};

// Blocks with the same index, in kernels that overlap, take turns at one tensor memory.
struct Card {
  struct Status {
    unsigned long long holder[most_blocks];  // A grid's number plus one, or 0.
    unsigned progress, stopping;
  } status;
  Block blocks[most_blocks];
};

// In host memory, where a trap leaves it readable.
struct Complaint {
  unsigned block, thread;
  char rule[120];
};

enum class Fault {
  none,
  // The model's instructions answer wrongly.
  wrong_product,
  wrong_load,
  wrong_conversion,
  pairs_hang,
  // Plant.cmake puts these into copies of the kernels.
  wrong_swizzle,
  half_sums,
  wrong_operand_phase,
  wrong_filled_phase,
  wrong_drained_phase,
  no_wait_for_operands,
  no_wait_until_filled,
  no_wait_until_drained,
  early_release,
  no_fence_after,
  no_fence_before,
  wrong_quarter,
  two_issuers,
  lone_allocator,
  never_freed,
  no_last_lap,
  odd_block_issues,
  commit_misses_partner,
  block_leaves_early,
  no_wait_for_partner,
  wrong_multicast_mask,
  too_few_bytes,
  too_many_bytes,
  wrong_scale_column,
  wrong_scale_word,
  signs_stay,
  no_wait_for_columns,
};

// Each kernel file has a copy in constant memory.
struct Settings {
  Card* card;
  Complaint* complaint;
  Fault fault;
};

bool add_kernel_file(cudaError_t (*upload)(const Settings&));

// Whether the current device has compute capability 9.0.
bool can_run();

// What the first launch finds planted.
inline Fault first_fault = Fault::none;

void plant(Fault fault);

// Waits for the device. Returns the rule that a kernel has broken, if any.
std::string broken_rule();

}  // namespace kiln::model
