/* Copies PHP values into a capture, by reading the engine's structures. */
#ifndef ASIS_VALUES_H
#define ASIS_VALUES_H

#include "../base/base.h"

/* How one copy is made. Its scratch space starts with this, and starts out as zeros. */
typedef struct {
	/* An object that is named without being described. */
	const zend_object *callee;
	/* Picks other such objects, unless it is NULL. */
	bool (*is_opaque)(zend_object *object);
	/* The frame of a running error handler that will not run in replay. No state is copied for it. */
	const zend_execute_data *foreign_handler;
	/* Whether closures and the program's own objects are left out, since a built-in only calls them back. */
	bool hides_callables;
	/* Whether objects are copied without the properties that are as they were declared. */
	bool omits_defaults;
	/* Whether memory streams are copied without their contents, which are among a built-in's hidden inputs. */
	bool omits_streams;
	/* Whether this is `$this` and the arguments, of which a pruned copy keeps more than of state. */
	bool is_of_arguments;
	/* Whether a closure goes by its file, line and number of parameters, which every one has. */
	bool places_closures;
} asis_copy_options;

static inline asis_copy_options *asis_options(asis_capture *capture)
{
	return asis_scratch(capture);
}

/* dates.c */
bool asis_is_date(const zend_class_entry *class);
const char *asis_default_timezone(void);

/* hashes.c */
bool asis_is_hash(const zend_object *object);

/* insides.c */
void asis_look_inside(const zval *value, zval *fields);
bool asis_set_inside(zend_object *object, const HashTable *fields);

/* objects.c */
void asis_put_class(asis_capture *capture, const zend_class_entry *class);
bool asis_is_as_declared(zval *value, const zval *initial);

/* values.c */
void asis_put_field(asis_capture *capture, uint8_t item, const char *name);
void asis_put_reference(asis_capture *capture, zend_reference *reference);
void asis_put_object(asis_capture *capture, zend_object *object);
void asis_put_value(asis_capture *capture, zval *value);
void asis_put_nodes(asis_capture *capture);
bool asis_has_memory(asis_capture *capture);
void asis_put_variable(asis_capture *capture, uint8_t kind, const char *name);

#endif
