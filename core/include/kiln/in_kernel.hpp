#pragma once

// Cholesky and its family for one small matrix inside an application's own kernel, in the three
// forms that KokkosBatched has. Matrices are Views of rank 2, and `b` may be of rank 1; neither
// extents nor letters are checked.
//
// All the threads and lanes of a team call a Team or TeamVector form, with the same arguments. It
// starts and ends on a barrier. The factor and the solve may be given `member.team_scratch(level)`,
// of which they borrow `scratch_bytes` until they return; without that much, they work where the
// matrix lies.

#include <kiln/in_kernel/cholesky.hpp>
#include <kiln/in_kernel/family.hpp>
