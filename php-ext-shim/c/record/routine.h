/* The endings of calls that the core has found to be nothing new, which spare it most calls. This is a
 * cache of fingerprints, with a row for each function, for observer.c alone. */
#ifndef ASIS_ROUTINE_H
#define ASIS_ROUTINE_H

#include "internal.h"

#define ROUTINE_ROWS 4096

/* The processor compares these at once. */
typedef uint16_t eight_prints __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

/* The latest comes first. */
static union {
	uint16_t prints[16];
	eight_prints halves[2];
} routine[ROUTINE_ROWS] __attribute__((aligned(64)));

static zend_always_inline uint16_t fingerprint_of(uint32_t function, uint64_t way_out, uint64_t callees)
{
	return (callees * UINT64_C(0x9e3779b97f4a7c15) + (way_out ^ (uint64_t) (function + 1) << 32) * UINT64_C(0xd6e8feb86659fd93)) >> 48;
}

/* In a large application the row has left the processor's cache since the last call. */
static zend_always_inline void expect_ending(uint32_t function)
{
	__builtin_prefetch(&routine[function % ROUTINE_ROWS]);
}

static zend_always_inline bool is_routine(uint32_t function, uint64_t way_out, uint64_t callees)
{
	const eight_prints *halves = routine[function % ROUTINE_ROWS].halves;
	uint16_t print = fingerprint_of(function, way_out, callees);
	two_words equal = (two_words) ((halves[0] == print) | (halves[1] == print));
	return equal[0] | equal[1];
}

static inline void note_routine(uint32_t function, uint64_t way_out, uint64_t callees)
{
	uint16_t *prints = routine[function % ROUTINE_ROWS].prints;
	memmove(prints + 1, prints, sizeof *routine - sizeof *prints);
	*prints = fingerprint_of(function, way_out, callees);
}

static inline void forget_routine(void)
{
	memset(routine, 0, sizeof routine);
}

#endif
