# Copies the kernels on tensor memory into ${planted_dir}, with faults that `model::plant` switches on.

# In the faulty text, RIGHT stands for the right one, and PLANTED(name) is true while that fault is on.
function(kiln_plant file right faulty)
  if(NOT DEFINED "text_${file}")
    file(READ ${backend_dir}/${file} "text_${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${backend_dir}/${file})
    set(planted_files ${planted_files} ${file} PARENT_SCOPE)
  endif()
  string(FIND "${text_${file}}" "${right}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "${file} no longer has \"${right}\"; update tests/model/Plant.cmake.")
  endif()
  string(REPLACE "PLANTED(" "model::planted(model::Fault::" faulty "${faulty}")
  string(REPLACE "RIGHT" "${right}" faulty "${faulty}")
  string(REPLACE "${right}" "${faulty}" text "${text_${file}}")
  set("text_${file}" "${text}" PARENT_SCOPE)
endfunction()

set(gemm gemm/sm100/kernel.cu)
# 128 bytes become 64.
kiln_plant(${gemm} "tcgen05::describe_swizzled(stage, g.sources[0].mn_major, k)"
           "RIGHT ^ (PLANTED(wrong_swizzle) ? 6ULL << 61 : 0)")
kiln_plant(${gemm} "product_for<Group>(g, config, task)" "RIGHT ^ (PLANTED(half_sums) ? 16 : 0)")
kiln_plant(${gemm} "wait_as_warp(ring.barriers().full" "if (!PLANTED(no_wait_for_operands)) RIGHT")
kiln_plant(${gemm} "ring.parity()" "RIGHT ^ PLANTED(wrong_operand_phase)")
kiln_plant(${gemm} "release<Group>(g, ring.barriers().empty)"
           "PLANTED(early_release) ? ring.barriers().empty.arrive() : RIGHT")
kiln_plant(${gemm} "ring.wait_for_a_lap("
           "if (!PLANTED(no_last_lap) && !(PLANTED(block_leaves_early) && !leads_pair())) RIGHT")
kiln_plant(${gemm} "if constexpr (Group == 2)" "RIGHT if (!PLANTED(block_leaves_early))")
kiln_plant(${gemm} "Group == 1 || leads_pair()" "RIGHT != PLANTED(odd_block_issues)")
kiln_plant(${gemm} "(empty, whole_cluster" "RIGHT & (PLANTED(commit_misses_partner) ? 0b0101 : 0b1111)")
kiln_plant(${gemm} "ring.wait_until_full()" "if (!PLANTED(no_wait_for_partner)) RIGHT")

set(producer gemm/mainloop/producer.cuh)
kiln_plant(${producer} "1 << partner" "(PLANTED(wrong_multicast_mask) ? 0 : RIGHT)")
kiln_plant(${producer} "ring.wait_for_a_lap(" "if (!PLANTED(block_leaves_early) || place.rank % 2 == 0) RIGHT")
kiln_plant(${producer} "panel.bytes()" "RIGHT + 1024 * (PLANTED(too_many_bytes) - PLANTED(too_few_bytes))")

set(scaled nvfp4_gemm/sm100/block_scaled.cuh)
kiln_plant(${scaled} "b_scales + tile * tile_columns" "(PLANTED(wrong_scale_column) ? a_scales : RIGHT)")
kiln_plant(${scaled} "tiled_row_offset(threadIdx.x" "RIGHT ^ (PLANTED(wrong_scale_word) ? 32 : 0)")
kiln_plant(${scaled} "(all & scale_signs) != 0" "RIGHT && !PLANTED(signs_stay)")
kiln_plant(${scaled} "wait_as_warp(slot_is_free()"
           "PLANTED(no_wait_for_columns) ? tcgen05::fence_after_sync() : RIGHT")
kiln_plant(nvfp4_gemm/sm100/decoded.cuh "wait_as_warp(slot.empty"
           "PLANTED(no_wait_for_columns) ? tcgen05::fence_after_sync() : RIGHT")

# No swizzle becomes one of 32 bytes.
kiln_plant(blocks/tile_product/sm100.cuh "describe(operand_b, panel)" "RIGHT ^ (PLANTED(wrong_swizzle) ? 6ULL << 61 : 0)")
kiln_plant(blocks/tile_product/sm100.cuh "ring.wait_for_a_lap(" "if (!PLANTED(no_last_lap)) RIGHT")

kiln_plant(blocks/tile_product/sm100.cuh "cursor.state.landed[cursor.landing.stage].wait"
           "if (!PLANTED(no_wait_for_partner)) RIGHT")
kiln_plant(blocks/tile_product/sm100.cuh "Group == 1 || leads_pair()" "RIGHT != PLANTED(odd_block_issues)")

set(both blocks/tensor_memory.cuh)
kiln_plant(${both} "wait_until_drained(state_)" "if (!PLANTED(no_wait_until_drained)) RIGHT")
kiln_plant(${both} "0b11 <<" "PLANTED(commit_misses_partner) ? 1 : RIGHT")
kiln_plant(${both} "state_.parity" "RIGHT ^ PLANTED(wrong_filled_phase)")
kiln_plant(${both} "pipe.parity" "RIGHT ^ PLANTED(wrong_drained_phase)")
kiln_plant(${both} "tcgen05::fence_after_sync()" "if (!PLANTED(no_fence_after)) RIGHT")
kiln_plant(${both} "wait_as_warp(both_.filled"
           "PLANTED(no_wait_until_filled) ? tcgen05::fence_after_sync() : RIGHT")
kiln_plant(${both} "tcgen05::fence_before_sync()" "if (!PLANTED(no_fence_before)) RIGHT")
kiln_plant(${both} "threadIdx.x / warp_size" "(RIGHT + PLANTED(wrong_quarter))")
kiln_plant(${both} "ptx::elect()" "RIGHT || (PLANTED(two_issuers) && threadIdx.x % warp_size == 7)")
kiln_plant(${both} "tcgen05::allocate<Columns, Group>(&address)"
           "PLANTED(lone_allocator) ? issue_from_one_lane([&] { RIGHT; }) : RIGHT")
kiln_plant(${both} "tcgen05::deallocate<Columns, Group>" "if (!PLANTED(never_freed)) RIGHT")

foreach(file IN LISTS planted_files)
  file(CONFIGURE OUTPUT ${planted_dir}/${file} CONTENT "@text_${file}@" @ONLY)
endforeach()
