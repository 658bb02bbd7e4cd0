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

# 128 bytes become 64.
kiln_plant(gemm/sm100/kernel.cu "tcgen05::describe_swizzled(stage, g.sources[0].mn_major, k)"
           "RIGHT ^ (PLANTED(wrong_swizzle) ? 6ULL << 61 : 0)")
kiln_plant(gemm/sm100/kernel.cu "product_for(g, config, task)" "RIGHT ^ (PLANTED(half_sums) ? 16 : 0)")
kiln_plant(gemm/sm100/kernel.cu "wait_as_warp(ring.barriers().full" "if (!PLANTED(no_wait_for_operands)) RIGHT")
kiln_plant(gemm/sm100/kernel.cu "ring.parity()" "RIGHT ^ PLANTED(wrong_operand_phase)")
kiln_plant(gemm/sm100/kernel.cu "tcgen05::commit(ring.barriers().empty)"
           "PLANTED(early_release) ? ring.barriers().empty.arrive() : RIGHT")
kiln_plant(gemm/sm100/kernel.cu "ring.wait_for_a_lap(" "if (!PLANTED(no_last_lap)) RIGHT")

# No swizzle becomes one of 32 bytes.
kiln_plant(blocks/tile_product/sm100.cuh "describe(operand_b, panel)" "RIGHT ^ (PLANTED(wrong_swizzle) ? 6ULL << 61 : 0)")
kiln_plant(blocks/tile_product/sm100.cuh "ring.wait_for_a_lap(" "if (!PLANTED(no_last_lap)) RIGHT")

set(both blocks/tensor_memory.cuh)
kiln_plant(${both} "wait_until_drained(state_)" "if (!PLANTED(no_wait_until_drained)) RIGHT")
kiln_plant(${both} "state_.parity" "RIGHT ^ PLANTED(wrong_filled_phase)")
kiln_plant(${both} "pipe.parity" "RIGHT ^ PLANTED(wrong_drained_phase)")
kiln_plant(${both} "tcgen05::fence_after_sync()" "if (!PLANTED(no_fence_after)) RIGHT")
kiln_plant(${both} "wait_as_warp(both_.filled"
           "PLANTED(no_wait_until_filled) ? tcgen05::fence_after_sync() : RIGHT")
kiln_plant(${both} "tcgen05::fence_before_sync()" "if (!PLANTED(no_fence_before)) RIGHT")
kiln_plant(${both} "threadIdx.x / warp_size" "(RIGHT + PLANTED(wrong_quarter))")
kiln_plant(${both} "ptx::elect()" "RIGHT || (PLANTED(two_issuers) && threadIdx.x % warp_size == 7)")
kiln_plant(${both} "tcgen05::allocate<Columns>(&address)"
           "PLANTED(lone_allocator) ? issue_from_one_lane([&] { RIGHT; }) : RIGHT")
kiln_plant(${both} "tcgen05::deallocate<Columns>" "if (!PLANTED(never_freed)) RIGHT")

foreach(file IN LISTS planted_files)
  file(CONFIGURE OUTPUT ${planted_dir}/${file} CONTENT "@text_${file}@" @ONLY)
endforeach()
