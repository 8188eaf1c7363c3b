/* What the files of this folder share with each other alone. */
#ifndef ASIS_STATE_INTERNAL_H
#define ASIS_STATE_INTERNAL_H

#include "state.h"

/* class_constants.c */
bool asis_copy_class_needs(const zend_class_entry *class);
bool asis_copy_named_class_needs(const zend_string *class);

/* mentions.c */
void asis_copy_named_constant(const zend_string *name, bool may_be_global);

/* variables.c */
void asis_copy_setting_as(const char *name, asis_bytes value);
void asis_copy_all_globals(void);

#endif
