/* Cheap hashes of a call's surface, by which the sampler tells calls apart without copying. */
#include "internal.h"
#include "zend_enum.h"

/* The hash of an input reads no more of a string than this from each end. */
#define HASHED_BYTES 128

static zend_always_inline uint64_t class_shape(const zend_class_entry *class)
{
	return class->ce_flags & ZEND_ACC_ANON_CLASS ? class->info.user.line_start : zend_string_hash_val(class->name);
}

static zend_always_inline uint64_t object_shape(zend_object *object)
{
	return UNEXPECTED(object->ce->ce_flags & ZEND_ACC_ENUM)
		? zend_string_hash_val(Z_STR_P(zend_enum_fetch_case_name(object)))
		: class_shape(object->ce);
}

static zend_always_inline uint64_t value_shape(const zval *value)
{
	ZVAL_DEREF(value);
	uint64_t detail = 0;
	if (Z_TYPE_P(value) == IS_OBJECT) {
		detail = object_shape(Z_OBJ_P(value));
	} else if (Z_TYPE_P(value) == IS_STRING) {
		detail = Z_STRLEN_P(value) > 0;
	} else if (Z_TYPE_P(value) == IS_LONG) {
		detail = (Z_LVAL_P(value) >= 0) + (Z_LVAL_P(value) > 0);
	} else if (UNEXPECTED(Z_TYPE_P(value) == IS_DOUBLE)) {
		detail = (Z_DVAL_P(value) >= 0) + (Z_DVAL_P(value) > 0) + 3 * !zend_finite(Z_DVAL_P(value));
	} else if (Z_TYPE_P(value) == IS_ARRAY) {
		detail = MIN(zend_hash_num_elements(Z_ARRVAL_P(value)), 2);
	}
	return detail << 4 | Z_TYPE_P(value);
}

uint64_t asis_shape(zend_execute_data *frame)
{
	uint32_t count = ZEND_CALL_NUM_ARGS(frame);
	uint64_t shape = count;
	if (Z_TYPE(frame->This) == IS_OBJECT) {
		shape = asis_mix(shape, object_shape(Z_OBJ(frame->This)));
	} else if (Z_CE(frame->This)) {
		shape = asis_mix(shape, class_shape(Z_CE(frame->This)));
	}
	for (uint32_t i = 0; i < MIN(count, 8); i++) {
		shape = asis_mix(shape, value_shape(asis_argument(frame, i)));
	}
	return shape;
}

/* Mixes in a value, and as much of its contents as `budget` allows. */
static uint64_t hash_value(uint64_t hash, const zval *value, int *budget)
{
	ZVAL_DEREF(value);
	hash = asis_mix(hash, value_shape(value));
	switch (Z_TYPE_P(value)) {
		case IS_LONG:
		case IS_DOUBLE:
			return asis_mix(hash, Z_LVAL_P(value));
		case IS_STRING: {
			size_t length = Z_STRLEN_P(value);
			if (length <= 2 * HASHED_BYTES) {
				return asis_mix(hash, ZSTR_H(Z_STR_P(value)) ?: zend_hash_func(Z_STRVAL_P(value), length));
			}
			*budget = -1;
			hash = asis_mix(hash + length, zend_hash_func(Z_STRVAL_P(value), HASHED_BYTES));
			return asis_mix(hash, zend_hash_func(Z_STRVAL_P(value) + length - HASHED_BYTES, HASHED_BYTES));
		}
		case IS_ARRAY: {
			const zval *entry;
			zend_ulong key_hash;
			hash = asis_mix(hash, zend_hash_num_elements(Z_ARRVAL_P(value)));
			ZEND_HASH_FOREACH_NUM_KEY_VAL(Z_ARRVAL_P(value), key_hash, entry) {
				if (--*budget < 0) {
					break;
				}
				hash = hash_value(asis_mix(hash, key_hash), entry, budget);
			} ZEND_HASH_FOREACH_END();
			return hash;
		}
		case IS_OBJECT: {
			const zend_object *object = Z_OBJ_P(value);
			if (object->handlers != &std_object_handlers || object->properties) {
				*budget = object->ce->ce_flags & ZEND_ACC_ENUM ? *budget : -1;
				return hash;
			}
			for (int slot = 0; slot < object->ce->default_properties_count && --*budget >= 0; slot++) {
				hash = hash_value(hash, &object->properties_table[slot], budget);
			}
			return hash;
		}
		case IS_RESOURCE:
			*budget = -1;
	}
	return hash;
}

uint64_t asis_hash_input(zend_execute_data *frame, uint64_t shape, bool *is_whole)
{
	uint32_t count = ZEND_CALL_NUM_ARGS(frame);
	uint64_t hash = shape, named = 0;
	*is_whole = count <= 16 && !(ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS);
	if (Z_TYPE(frame->This) == IS_OBJECT) {
		int budget = 16;
		hash = hash_value(hash, &frame->This, &budget);
		*is_whole = false;
	}
	for (uint32_t i = 0; i < MIN(count, 16); i++) {
		const zval *argument = asis_argument(frame, i);
		int budget = 16;
		hash = hash_value(hash, argument, &budget);
		/* What an array or object holds may be aliased, which only a copy shows. */
		*is_whole &= budget == 16 && Z_TYPE_P(argument) < IS_OBJECT;
	}
	asis_named_arguments(frame, &named);
	const char *zone = asis_default_timezone();
	hash = asis_mix(asis_mix(hash, zend_hash_func(zone, strlen(zone))), EG(precision) << 8 ^ PG(serialize_precision));
	return asis_mix(hash, named);
}

uint64_t asis_way_out(const zend_execute_data *frame, const zval *result)
{
	if (EG(exception)) {
		const zend_op *thrower = EG(opline_before_exception);
		const zend_op_array *code = &frame->func->op_array;
		bool is_own = thrower >= code->opcodes && thrower < code->opcodes + code->last;
		return asis_mix(zend_string_hash_val(EG(exception)->ce->name), is_own ? thrower->lineno : 0);
	}
	return result ? asis_way_of_return(frame, result) : 0;
}
