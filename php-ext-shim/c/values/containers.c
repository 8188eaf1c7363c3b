/* Copies SPL's containers and weak references. replay/suite/php/Values/Containers.php reads and writes
 * the same fields. */
#include "internal.h"
#include "ext/spl/spl_array.h"
#include "ext/spl/spl_dllist.h"
#include "ext/spl/spl_fixedarray.h"
#include "ext/spl/spl_heap.h"
#include "ext/spl/spl_observer.h"
#include "zend_weakrefs.h"

/* The built-in class that holds the contents. */
static const zend_class_entry *container_base(const zend_class_entry *class)
{
	const zend_class_entry *bases[] = {
		spl_ce_ArrayObject, spl_ce_ArrayIterator, spl_ce_SplDoublyLinkedList, spl_ce_SplFixedArray,
		spl_ce_SplObjectStorage, spl_ce_SplHeap, spl_ce_SplPriorityQueue, zend_ce_weakref,
	};
	for (size_t i = 0; i < sizeof bases / sizeof *bases; i++) {
		if (instanceof_function(class, bases[i])) {
			return bases[i];
		}
	}
	return NULL;
}

bool asis_is_container(const zend_class_entry *class)
{
	return container_base(class) != NULL;
}

/* Calls the base class's own getter by its handler, so that no override runs, no observer hears
 * of it and a pending exception does not get in the way. */
static void put_getter(asis_capture *capture, const char *field, zend_object *object, const char *method)
{
	zend_function *getter = zend_hash_str_find_ptr(&container_base(object->ce)->function_table, method, strlen(method));
	zend_execute_data call = {.func = getter, .prev_execute_data = EG(current_execute_data)};
	zval result;
	ZVAL_OBJ(&call.This, object);
	ZVAL_NULL(&result);
	EG(current_execute_data) = &call;
	getter->internal_function.handler(&call, &result);
	EG(current_execute_data) = call.prev_execute_data;

	asis_put_field(capture, ASIS_ITEM_STATE, field);
	asis_put_value(capture, &result);
	zval_ptr_dtor_nogc(&result);
}

static void put_pair(asis_capture *capture, zval *first, zval *second)
{
	if (asis_open_array(capture, ASIS_TAG_LIST, 2)) {
		asis_put_value(capture, first);
		asis_put_value(capture, second);
		asis_close_array(capture);
	}
}

/* The values that a container shows to the garbage collector. Asking builds a table of the
 * object's properties, which is freed again. */
static zval *collected_values(zend_object *object, int *count)
{
	bool had_properties = object->properties != NULL;
	zval *values;
	object->handlers->get_gc(object, &values, count);
	if (!had_properties && object->properties) {
		zend_array_release(object->properties);
		object->properties = NULL;
	}
	return values;
}

static void put_collected(asis_capture *capture, zend_object *object, bool in_pairs)
{
	int count;
	zval *values = collected_values(object, &count);
	if (!asis_open_array(capture, ASIS_TAG_LIST, in_pairs ? count / 2 : count)) {
		return;
	}
	for (int i = 0; i < count; i += 1 + in_pairs) {
		if (in_pairs) {
			put_pair(capture, &values[i], &values[i + 1]);
		} else {
			asis_put_value(capture, &values[i]);
		}
	}
	asis_close_array(capture);
}

/* Lists and storages hide their scalars from the collector, and their own accessors copy
 * everything onto PHP's heap. These are the heads of their private structures in 8.2 to 8.5. */
typedef struct list_element {
	struct list_element *previous, *next;
	zval value;
} list_element;

typedef struct {
	list_element *first, *last;
	int count;
} list;

typedef struct {
	zend_object *object;
	zval data;
} storage_element;

static void *private_part(zend_object *object)
{
	return (char *) object - object->handlers->offset;
}

static void put_list(asis_capture *capture, const list *list)
{
	if (asis_open_array(capture, ASIS_TAG_LIST, list->count)) {
		for (list_element *element = list->first; element; element = element->next) {
			asis_put_value(capture, &element->value);
		}
		asis_close_array(capture);
	}
}

static void put_storage(asis_capture *capture, HashTable *storage)
{
	storage_element *element;
	zval key;
	if (asis_open_array(capture, ASIS_TAG_LIST, zend_hash_num_elements(storage))) {
		ZEND_HASH_FOREACH_PTR(storage, element) {
			ZVAL_OBJ(&key, element->object);
			put_pair(capture, &key, &element->data);
		} ZEND_HASH_FOREACH_END();
		asis_close_array(capture);
	}
}

void asis_put_container_state(asis_capture *capture, zend_object *object)
{
	const zend_class_entry *base = container_base(object->ce);
	if (base == zend_ce_weakref) {
		return put_getter(capture, "target", object, "get");
	}
	asis_put_field(capture, ASIS_ITEM_STATE, "items");
	if (base == spl_ce_ArrayObject || base == spl_ce_ArrayIterator) {
		int count;
		asis_put_value(capture, collected_values(object, &count));
		put_getter(capture, "flags", object, "getflags");
		put_getter(capture, base == spl_ce_ArrayObject ? "iterator" : "key", object,
			base == spl_ce_ArrayObject ? "getiteratorclass" : "key");
	} else if (base == spl_ce_SplDoublyLinkedList) {
		put_list(capture, *(list **) private_part(object));
		put_getter(capture, "flags", object, "getiteratormode");
	} else if (base == spl_ce_SplObjectStorage) {
		put_storage(capture, private_part(object));
	} else if (base == spl_ce_SplPriorityQueue) {
		put_collected(capture, object, true);
		put_getter(capture, "flags", object, "getextractflags");
	} else {
		put_collected(capture, object, false);
	}
}
