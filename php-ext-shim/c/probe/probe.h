/* What asis's own workers learn from a replay, and their mutants. A test suite runs none of it. */
#ifndef ASIS_PROBE_H
#define ASIS_PROBE_H

#include "../replay/replay.h"

/* coverage.c */
void asis_coverage_startup(void);
extern const zend_function_entry asis_coverage_functions[];

/* crossings.c */
void asis_crossings_startup(void);
extern const zend_function_entry asis_crossing_functions[];

/* digests.c */
extern const zend_function_entry asis_digest_functions[];

/* mutants.c */
extern const zend_function_entry asis_mutant_functions[];

/* reach.c */
void asis_reach_startup(void);
extern const zend_function_entry asis_reach_functions[];

/* survey.c */
void asis_survey_startup(void);
extern const zend_function_entry asis_survey_functions[];

#endif
