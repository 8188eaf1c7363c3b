/* Copies values by reading the engine's structures. No user code runs and nothing is allocated. */
#include "internal.h"
#include "ext/standard/file.h"
#include "zend_closures.h"
#include "zend_enum.h"

/* PHP's heap grows in chunks of this size, and an engine accessor may need a new one. */
#define MEMORY_MARGIN (2 * 1024 * 1024)

#define RECORD_KEYS 64
#define SMALL_TEXT 128

/* An item whose first value is a name. */
void asis_put_field(asis_capture *capture, uint8_t item, const char *name)
{
	asis_put_code(capture, item);
	asis_put_text(capture, asis_c_string(name));
}

/* The index that appending would use, if the keys do not imply it. */
static bool has_own_next_index(const HashTable *array)
{
	zend_long implied = 0;
	if (HT_IS_PACKED(array) && HT_IS_WITHOUT_HOLES(array)) {
		implied = array->nNumUsed;
	} else if (array->nNextFreeElement > 0) {
		return !zend_hash_index_exists(array, array->nNextFreeElement - 1) && array->nNextFreeElement != ZEND_LONG_MAX;
	}
	return array->nNextFreeElement > implied;
}

static uint32_t pointer_position(const HashTable *array)
{
	uint32_t end = MIN(array->nInternalPointer, array->nNumUsed), position = 0;
	if (HT_IS_WITHOUT_HOLES(array)) {
		return end;
	}
	for (uint32_t i = 0; i < end; i++) {
		position += !Z_ISUNDEF_P(ZEND_HASH_ELEMENT(array, i));
	}
	return position;
}

bool asis_keeps_key(asis_capture *capture, const zend_string *key, zend_ulong index)
{
	char digits[MAX_LENGTH_OF_LONG + 1];
	const char *start = key ? NULL : zend_print_long_to_buf(digits + sizeof digits - 1, (zend_long) index);
	return asis_keeps_name(capture, key ? asis_string(key) : asis_c_string(start));
}

/* Nothing can notice a look at a missing key. So an argument's record, unlike an index, keeps its small fields. */
static bool keeps_entry(asis_capture *capture, const HashTable *array, const zend_string *key, zend_ulong index, const zval *entry)
{
	bool is_small = Z_TYPE_P(entry) < IS_STRING || (Z_TYPE_P(entry) == IS_STRING && Z_STRLEN_P(entry) <= SMALL_TEXT);
	return (is_small && asis_options(capture)->is_of_arguments && zend_hash_num_elements(array) <= RECORD_KEYS)
		|| asis_keeps_key(capture, key, index);
}

static uint32_t count_kept(asis_capture *capture, HashTable *array)
{
	uint32_t count = 0;
	zend_ulong index;
	zend_string *key;
	const zval *entry;
	ZEND_HASH_FOREACH_KEY_VAL(array, index, key, entry) {
		count += keeps_entry(capture, array, key, index, entry);
	} ZEND_HASH_FOREACH_END();
	return count;
}

static void put_array(asis_capture *capture, HashTable *array)
{
	bool has_next_index = has_own_next_index(array);
	uint32_t position = pointer_position(array);
	if (has_next_index || position) {
		asis_put_code(capture, ASIS_TAG_ARRAY_STATE);
		if (has_next_index) {
			asis_put_int(capture, array->nNextFreeElement);
		} else {
			asis_put_code(capture, ASIS_TAG_NULL);
		}
		asis_put_number(capture, position);
	}

	bool is_list = zend_array_is_list(array);
	bool is_pruned = !is_list && asis_is_pruned(capture);
	uint32_t kept = is_pruned ? count_kept(capture, array) : zend_hash_num_elements(array);
	/* Its first entry keeps a pruned array from being empty. */
	bool needs_witness = is_pruned && !kept;
	if (!asis_open_array(capture, is_list ? ASIS_TAG_LIST : ASIS_TAG_MAP, kept + needs_witness)) {
		return;
	}
	uint32_t written = 0;
	zend_ulong index;
	zend_string *key;
	zval *entry;
	ZEND_HASH_FOREACH_KEY_VAL(array, index, key, entry) {
		if (is_pruned && (needs_witness ? written > 0 : !keeps_entry(capture, array, key, index, entry))) {
			continue;
		}
		if (key) {
			asis_put_text(capture, asis_string(key));
		} else if (!is_list) {
			asis_put_int(capture, (zend_long) index);
		}
		/* An array that holds itself may do so through a reference that nothing else shares. */
		if (UNEXPECTED(Z_ISREF_P(entry)) && Z_TYPE_P(Z_REFVAL_P(entry)) == IS_ARRAY && Z_ARR_P(Z_REFVAL_P(entry)) == array) {
			asis_put_reference(capture, Z_REF_P(entry));
		} else {
			asis_put_value(capture, entry);
		}
		if (UNEXPECTED(++written % 64 == 0) && !asis_is_whole(capture)) {
			break;
		}
	} ZEND_HASH_FOREACH_END();
	asis_close_array(capture);
}

void asis_put_reference(asis_capture *capture, zend_reference *reference)
{
	asis_put_node(capture, &(asis_identity){.address = ASIS_ADDRESS(reference), .kind = IS_REFERENCE});
}

void asis_put_object(asis_capture *capture, zend_object *object)
{
	if (object->ce->ce_flags & ZEND_ACC_ENUM) {
		asis_put_code(capture, ASIS_TAG_ENUM);
		asis_put_bytes(capture, asis_string(object->ce->name));
		asis_put_bytes(capture, asis_string(Z_STR_P(zend_enum_fetch_case_name(object))));
		return;
	}
	const asis_copy_options *options = asis_options(capture);
	if (UNEXPECTED(options->hides_callables) && object != options->callee
			&& (object->ce == zend_ce_closure || object->ce->type == ZEND_USER_CLASS)) {
		return asis_put_text(capture, asis_c_string("callable"));
	}
	asis_put_node(capture, &(asis_identity){ASIS_ADDRESS(object), ASIS_ADDRESS(object->ce), object->handle, IS_OBJECT});
}

void asis_put_value(asis_capture *capture, zval *value)
{
	switch (Z_TYPE_P(value)) {
		case IS_FALSE:
			return asis_put_code(capture, ASIS_TAG_FALSE);
		case IS_TRUE:
			return asis_put_code(capture, ASIS_TAG_TRUE);
		case IS_LONG:
			return asis_put_int(capture, Z_LVAL_P(value));
		case IS_DOUBLE:
			return asis_put_float(capture, Z_DVAL_P(value));
		case IS_STRING:
			return asis_put_text(capture, asis_string(Z_STR_P(value)));
		case IS_ARRAY:
			return put_array(capture, Z_ARRVAL_P(value));
		case IS_OBJECT:
			return asis_put_object(capture, Z_OBJ_P(value));
		case IS_RESOURCE:
			return asis_put_node(capture, &(asis_identity){ASIS_ADDRESS(Z_RES_P(value)), 0, -Z_RES_HANDLE_P(value), IS_RESOURCE});
		case IS_REFERENCE:
			/* A reference that nothing shares behaves as its value. */
			if (Z_REFCOUNT_P(value) == 1
					&& !asis_knows_node(capture, &(asis_identity){.address = ASIS_ADDRESS(Z_REF_P(value)), .kind = IS_REFERENCE})) {
				return asis_put_value(capture, Z_REFVAL_P(value));
			}
			return asis_put_reference(capture, Z_REF_P(value));
		default:
			return asis_put_code(capture, ASIS_TAG_NULL);
	}
}

/* A stream context is all in its options, such as the body of an HTTP request. */
static void put_resource_node(asis_capture *capture, zend_resource *resource)
{
	asis_put_int(capture, ASIS_NODE_KIND_OPAQUE);
	asis_put_text(capture, asis_c_string("resource"));
	if (resource->type == php_le_stream_context()) {
		asis_put_field(capture, ASIS_ITEM_STATE, "options");
		asis_put_value(capture, &((php_stream_context *) resource->ptr)->options);
	} else if (!asis_options(capture)->omits_streams) {
		zval value;
		ZVAL_RES(&value, resource);
		asis_put_inside(capture, &value);
	}
}

/* Writes every node that has been mentioned, and those that they mention in turn. */
void asis_put_nodes(asis_capture *capture)
{
	asis_identity identity;
	while (asis_next_node(capture, &identity)) {
		void *address = (void *) (uintptr_t) identity.address;
		if (identity.kind == IS_OBJECT) {
			asis_put_object_node(capture, address);
		} else if (identity.kind == IS_REFERENCE) {
			asis_put_int(capture, ASIS_NODE_KIND_REFERENCE);
			asis_put_text(capture, asis_c_string(""));
			asis_put_field(capture, ASIS_ITEM_STATE, "value");
			asis_put_value(capture, &((zend_reference *) address)->val);
		} else {
			put_resource_node(capture, address);
		}
	}
}

bool asis_has_memory(asis_capture *capture)
{
	if (PG(memory_limit) > 0 && zend_memory_usage(true) + MEMORY_MARGIN > (size_t) PG(memory_limit)) {
		asis_note_low_memory(capture);
	}
	return asis_is_whole(capture);
}

/* Starts a state variable whose value the caller writes. */
void asis_put_variable(asis_capture *capture, uint8_t kind, const char *name)
{
	asis_put_code(capture, ASIS_ITEM_VARIABLE);
	asis_put_int(capture, kind);
	asis_put_text(capture, asis_c_string(name));
}
