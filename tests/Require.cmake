# For scripts that check kernels: unless the condition holds, reports the text about the kernel `name`.
function(require text)
  if(NOT (${ARGN}))
    message(SEND_ERROR "${name}: ${text}")
  endif()
endfunction()
