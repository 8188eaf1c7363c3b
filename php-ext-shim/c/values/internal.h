/* What the files of this folder share with each other alone. */
#ifndef ASIS_VALUES_INTERNAL_H
#define ASIS_VALUES_INTERNAL_H

#include "values.h"

/* containers.c */
bool asis_is_container(const zend_class_entry *class);
void asis_put_container_state(asis_capture *capture, zend_object *object);

/* dates.c */
void asis_put_date_state(asis_capture *capture, zend_object *object);

/* objects.c */
void asis_put_object_node(asis_capture *capture, zend_object *object);

/* values.c */
bool asis_keeps_key(asis_capture *capture, const zend_string *key, zend_ulong index);

#endif
