/* What the files of this folder share with each other alone. */
#ifndef ASIS_PROBE_INTERNAL_H
#define ASIS_PROBE_INTERNAL_H

#include "probe.h"

/* survey.c */
extern bool asis_wants_names;
/* Whether only the names of some calls are wanted, and no points. */
extern bool asis_is_planning;
extern uint64_t asis_opcodes_run;

/* touches.c */
void asis_touch_result(zval *result);
void asis_touch_operands(zend_execute_data *frame);
void asis_touch_class_needs(void);

#endif
