// Checking a core's retirements against the reference's.
#pragma once

#include "hart.h"
#include "reference.h"

namespace reference {

// Has `hart` make the step that the core reported, and lists what differs.
void check_step(Hart& hart, const Retirement& actual, std::vector<Difference>& differences);

}  // namespace reference
