/* Counters, CSRs and traps, and the design's devices and custom instructions. */
#pragma once

#include <coosca/custom.h>
#include <coosca/devices.h>
#ifndef __ASSEMBLER__
#include <coosca/hart.h>
#endif
