/* What CoreMark asks of a port. The run is timed in cycles, as if at 1 MHz. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifndef ITERATIONS
#define ITERATIONS 10
#endif
#define HAS_FLOAT 0
#define HAS_STDIO 1
#define HAS_PRINTF 1
#define COMPILER_VERSION "see coosca bench"
#define COMPILER_FLAGS "see coosca bench"
#define MEM_LOCATION "STACK"
#define MEM_METHOD MEM_STACK
#define SEED_METHOD SEED_VOLATILE
#define MULTITHREAD 1
#define MAIN_HAS_NOARGC 1
#define MAIN_HAS_NORETURN 0

typedef uint8_t ee_u8;
typedef int16_t ee_s16;
typedef uint16_t ee_u16;
typedef int32_t ee_s32;
typedef uint32_t ee_u32; /* unsigned as upstream has it, though a signed one scores more on RV64 */
typedef uintptr_t ee_ptr_int;
typedef size_t ee_size_t;
typedef unsigned long long CORE_TICKS;
typedef struct {
    ee_u8 portable_id;
} core_portable;

#define align_mem(address) ((void *)(((ee_ptr_int)(address) + 3) / 4 * 4))

extern ee_u32 default_num_contexts;
void portable_init(core_portable *port, int *argc, char *argv[]);
void portable_fini(core_portable *port);
