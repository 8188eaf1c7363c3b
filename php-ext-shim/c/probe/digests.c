/* Numbers that change when values do. They tell a worker what it need not describe or run again. */
#include "internal.h"

static asis_capture *copy_of(zval *value, asis_copy_options options)
{
	asis_capture *capture = asis_digest_start();
	*asis_options(capture) = options;
	asis_put_value(capture, value);
	asis_put_nodes(capture);
	return capture;
}

static zend_long digest(zval *value)
{
	ZVAL_DEREF(value);
	return (zend_long) asis_digest_end(copy_of(value, (asis_copy_options){0}));
}

/* One whose first value is a constant expression is left out: evaluating it is no change. */
static void add_variable(void *variables, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable)
{
	ZVAL_DEINDIRECT(value);
	ZVAL_DEREF(value);
	bool is_first = Z_TYPE_P(value) == Z_TYPE_P(initial) && (Z_TYPE_P(value) <= IS_TRUE || Z_LVAL_P(value) == Z_LVAL_P(initial));
	zend_long now = is_first || Z_TYPE_P(initial) == IS_CONSTANT_AST ? 0 : digest(value);
	if (now && now != digest(initial)) {
		size_t length = owner->length;
		asis_append(owner, asis_c_string(!length ? "$" : is_variable ? "() static $" : "::$"));
		asis_append(owner, asis_string(name));
		add_assoc_long_ex(variables, owner->text, owner->length, now);
		owner->length = length;
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(state_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* A digest of each global, static property and static variable that is not at its first value. */
static ZEND_NAMED_FUNCTION(state)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_name nobody = {.length = 0};
	zend_string *name;
	zval *value;
	array_init(return_value);
	ZEND_HASH_FOREACH_STR_KEY_VAL(&EG(symbol_table), name, value) {
		if (name) {
			add_variable(return_value, &nobody, name, value, &EG(uninitialized_zval), false);
		}
	} ZEND_HASH_FOREACH_END();
	asis_each_static(add_variable, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(class_needs_signature, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* A number that changes when a class takes a constant's value for good, which `state` does not show. */
static ZEND_NAMED_FUNCTION(class_needs)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETURN_LONG(asis_count_class_needs());
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(fingerprint_signature, 0, 2, IS_ARRAY, 1)
	ZEND_ARG_TYPE_INFO(0, values, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, known, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* A digest of all that the values lead to, the objects among that in a fixed order, and the size of it all. Null if
 * it is too much. `known` has a number for each object that is not to pass for any other, by its id. */
static ZEND_NAMED_FUNCTION(fingerprint)
{
	zval *values, objects;
	HashTable *known;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_ARRAY(values)
		Z_PARAM_ARRAY_HT(known)
	ZEND_PARSE_PARAMETERS_END();
	asis_capture *capture = copy_of(values, (asis_copy_options){.places_closures = true, .omits_defaults = true});
	asis_identity node;
	array_init(&objects);
	for (uint32_t index = 0; asis_node_at(capture, index, &node); index++) {
		if (node.kind == IS_OBJECT) {
			zend_object *object = (zend_object *) (uintptr_t) node.address;
			asis_put_value(capture, zend_hash_index_find(known, object->handle) ?: &EG(uninitialized_zval));
			GC_ADDREF(object);
			add_next_index_object(&objects, object);
		}
	}
	bool is_whole = asis_is_whole(capture);
	zend_long size = (zend_long) asis_digest_size(capture), digest = (zend_long) asis_digest_end(capture);
	if (!is_whole) {
		return zval_ptr_dtor(&objects);
	}
	array_init(return_value);
	add_next_index_long(return_value, digest);
	add_next_index_zval(return_value, &objects);
	add_next_index_long(return_value, size);
}

#define DEEPEST_IMPRINT 32

/* An object within counts by its address. Returns false for an array that is too deep, or holds itself. */
static bool put_surface(asis_capture *capture, zval *value, int depth)
{
	asis_put_code(capture, Z_TYPE_P(value));
	if (Z_ISREF_P(value)) {
		asis_put_number(capture, ASIS_ADDRESS(Z_REF_P(value)));
		return put_surface(capture, Z_REFVAL_P(value), depth);
	}
	if (Z_TYPE_P(value) == IS_STRING) {
		asis_put_bytes(capture, asis_string(Z_STR_P(value)));
	} else if (Z_TYPE_P(value) == IS_ARRAY) {
		zend_ulong index;
		zend_string *key;
		zval *entry;
		asis_put_number(capture, (uint64_t) Z_ARR_P(value)->nInternalPointer << 32 | zend_hash_num_elements(Z_ARR_P(value)));
		ZEND_HASH_FOREACH_KEY_VAL(Z_ARR_P(value), index, key, entry) {
			key ? asis_put_text(capture, asis_string(key)) : asis_put_int(capture, (zend_long) index);
			if (depth == DEEPEST_IMPRINT || !put_surface(capture, entry, depth + 1)) {
				return false;
			}
		} ZEND_HASH_FOREACH_END();
	} else if (Z_TYPE_P(value) > IS_TRUE && Z_TYPE_P(value) != IS_INDIRECT) {
		asis_put_number(capture, (uint64_t) Z_LVAL_P(value));
	}
	return true;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(imprint_signature, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, objects, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* By their keys, a digest of each object whose whole state is in its properties. The objects that those hold must be
 * kept alive, or another could take the address of one. */
static ZEND_NAMED_FUNCTION(imprint)
{
	HashTable *objects;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_ARRAY_HT(objects)
	ZEND_PARSE_PARAMETERS_END();
	zval *value;
	zend_ulong id;
	array_init(return_value);
	ZEND_HASH_FOREACH_NUM_KEY_VAL(objects, id, value) {
		zend_object *object = Z_TYPE_P(value) == IS_OBJECT ? Z_OBJ_P(value) : NULL;
		if (!object || object->handlers != &std_object_handlers) {
			continue;
		}
		asis_capture *capture = asis_digest_start();
		bool is_whole = !object->properties || put_surface(capture, &(zval){.value.arr = object->properties, .u1.type_info = IS_ARRAY}, 0);
		for (int slot = 0; is_whole && slot < object->ce->default_properties_count; slot++) {
			is_whole = put_surface(capture, &object->properties_table[slot], 0);
		}
		zend_long imprint = (zend_long) asis_digest_end(capture);
		if (is_whole) {
			add_index_long(return_value, id, imprint);
		}
	} ZEND_HASH_FOREACH_END();
}

const zend_function_entry asis_digest_functions[] = {
	ASIS_FUNCTION(state)
	ASIS_FUNCTION(class_needs)
	ASIS_FUNCTION(fingerprint)
	ASIS_FUNCTION(imprint)
	ZEND_FE_END
};
