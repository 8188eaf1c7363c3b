/* What the files of this folder share with each other alone. */
#ifndef ASIS_BUILTINS_INTERNAL_H
#define ASIS_BUILTINS_INTERNAL_H

#include "builtins.h"

/* bindings.c */
zval *asis_bound_to(const zend_object *owner, uint32_t nth);

/* hidden.c */
bool asis_ask_object(zend_object *object, zend_function *getter, zval *answer);

#endif
