/* What the files of this folder share with each other alone. */
#ifndef ASIS_VALUES_INTERNAL_H
#define ASIS_VALUES_INTERNAL_H

#include "values.h"

/* containers.c */
bool asis_is_container(const zend_class_entry *class);
void asis_put_container_state(asis_capture *capture, zend_object *object);

/* closures.c */
void asis_look_inside_closure(zend_object *object, zval *fields);
bool asis_set_closure(zend_object *object, const HashTable *fields);

/* dates.c */
void asis_look_inside_date(zend_object *object, zval *fields);
void asis_put_date_state(asis_capture *capture, zend_object *object);

/* hashes.c */
void asis_look_inside_hash(zend_object *object, zval *fields);
bool asis_set_hash(zend_object *object, const HashTable *fields);

/* insides.c */
/* The most bytes of a stream or a document that are described. Each copy of its holder pays for them. */
#define ASIS_MOST_INSIDE (128 * 1024)
void asis_give_up(zval *fields);
void asis_put_inside(asis_capture *capture, const zval *value);

/* intl.c */
void asis_look_inside_intl(zend_object *object, zval *fields);

/* lazy.c */
bool asis_put_lazy_state(asis_capture *capture, zend_object *object);

/* objects.c */
void asis_put_object_node(asis_capture *capture, zend_object *object);

/* reflections.c */
void asis_look_inside_reflection(zend_object *object, zval *fields);

/* values.c */
bool asis_keeps_key(asis_capture *capture, const zend_string *key, zend_ulong index);

/* xml.c */
void asis_look_inside_xml(zend_object *object, zval *fields);
bool asis_set_xml_view(zend_object *object, const HashTable *fields);

#endif
