/* Tells the core each key, property and state variable that replayed code uses. Where it uses an array as a
 * whole, that is all of the array's keys. */
#include "internal.h"

#define DEEPEST 12
#define DEEPEST_OBJECT 3

/* Built-ins that look inside the entries of an array, and those that look at no entry. */
static const char DEEP[] = " serialize json_encode var_export var_dump print_r http_build_query in_array array_search"
	" array_unique array_column array_merge_recursive array_replace_recursive array_walk_recursive array_multisort"
	" get_object_vars get_mangled_object_vars ";
static const char BLIND[] = " array_key_exists key_exists is_array is_object is_string is_int is_bool is_null is_scalar"
	" is_numeric is_callable is_iterable is_countable gettype ";

static zval *operand(zend_execute_data *frame, uint8_t type, znode_op node)
{
	zval *value = type == IS_CONST ? RT_CONSTANT(frame->opline, node)
		: type == IS_UNUSED ? &EG(uninitialized_zval) : ZEND_CALL_VAR(frame, node.var);
	ZVAL_DEINDIRECT(value);
	ZVAL_DEREF(value);
	return value;
}

static void touch_key(const zend_string *key, zend_long index)
{
	char digits[MAX_LENGTH_OF_LONG + 1];
	asis_touch(key ? asis_string(key) : asis_c_string(zend_print_long_to_buf(digits + sizeof digits - 1, index)));
}

static void touch_name(const zval *name)
{
	if (Z_TYPE_P(name) == IS_STRING) {
		touch_key(Z_STR_P(name), 0);
	} else if (Z_TYPE_P(name) == IS_NULL) {
		touch_key(ZSTR_EMPTY_ALLOC(), 0);
	} else if (Z_TYPE_P(name) > IS_NULL && Z_TYPE_P(name) <= IS_DOUBLE) {
		touch_key(NULL, Z_TYPE_P(name) == IS_DOUBLE ? zend_dval_to_lval(Z_DVAL_P(name)) : zval_get_long((zval *) name));
	}
}

/* A state variable goes by the part of its name after the namespace. */
static void touch_constant_name(const zend_string *name, bool may_be_global)
{
	const char *last = memrchr(ZSTR_VAL(name), '\\', ZSTR_LEN(name));
	asis_touch(last ? asis_c_string(last + 1) : asis_string(name));
}

static void touch_constant(const zval *name)
{
	if (Z_TYPE_P(name) == IS_STRING) {
		touch_constant_name(Z_STR_P(name), false);
	}
	touch_name(name);
}

static void touch_all(zval *value, int depth, int object_depth);

static void touch_entries(HashTable *entries, int depth, int object_depth)
{
	bool is_list = zend_array_is_list(entries);
	zend_ulong index;
	zend_string *key;
	zval *entry;
	ZEND_HASH_FOREACH_KEY_VAL(entries, index, key, entry) {
		if (is_list && depth == 1) {
			break;
		}
		if (!is_list) {
			touch_key(key, (zend_long) index);
		}
		touch_all(entry, depth - 1, object_depth);
	} ZEND_HASH_FOREACH_END();
}

static void touch_all(zval *value, int depth, int object_depth)
{
	ZVAL_DEREF(value);
	if (depth > 0 && Z_TYPE_P(value) == IS_ARRAY) {
		touch_entries(Z_ARRVAL_P(value), depth, object_depth);
	} else if (depth > 0 && object_depth > 0 && Z_TYPE_P(value) == IS_OBJECT) {
		zend_object *object = Z_OBJ_P(value);
		for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
			if (object->ce->properties_info_table[slot]) {
				asis_touch(asis_c_string(zend_get_unmangled_property_name(object->ce->properties_info_table[slot]->name)));
				touch_all(&object->properties_table[slot], depth - 1, object_depth - 1);
			}
		}
		if (object->properties) {
			touch_entries(object->properties, depth, object_depth - 1);
		}
	}
}

/* What a call returns is kept whole, but for the objects in it. */
void asis_touch_result(zval *result)
{
	touch_all(result, DEEPEST, 0);
}

static bool lists(const char *list, const zend_string *name)
{
	const char *found = strstr(list, ZSTR_VAL(name));
	while (found && (found[-1] != ' ' || found[ZSTR_LEN(name)] != ' ')) {
		found = strstr(found + 1, ZSTR_VAL(name));
	}
	return found;
}

static void touch_arguments(zend_execute_data *call)
{
	const zend_string *name = call->func->common.function_name;
	if (call->func->type != ZEND_INTERNAL_FUNCTION || !name) {
		return;
	}
	if (Z_TYPE(call->This) == IS_OBJECT && call->func->common.scope
			&& zend_string_equals_literal(call->func->common.scope->name, "ReflectionProperty")) {
		/* Its first property is `name`. */
		touch_name(OBJ_PROP_NUM(Z_OBJ(call->This), 0));
	}
	/* A short text may name a key, a property, a constant or a setting. */
	asis_bytes domain;
	const asis_rule *rule = call->func->common.scope ? NULL : asis_builtin_rules(asis_string(name), &domain);
	bool takes_names = !rule || (rule->attributes & (ASIS_ATTRIBUTE_NAMES_CONSTANT | ASIS_ATTRIBUTE_NAMES_SETTING | ASIS_ATTRIBUTE_NAMES_MEMBER));
	for (uint32_t i = 1; i <= ZEND_CALL_NUM_ARGS(call); i++) {
		zval *argument = ZEND_CALL_ARG(call, i);
		ZVAL_DEREF(argument);
		if (Z_TYPE_P(argument) != IS_ARRAY && Z_TYPE_P(argument) != IS_OBJECT) {
			if (takes_names) {
				touch_constant(argument);
			}
		} else if (lists(DEEP, name) || (call->func->common.scope && Z_TYPE_P(argument) == IS_ARRAY)) {
			bool is_flat = !strncmp(ZSTR_VAL(name), ZEND_STRL("get_"));
			bool is_strict = lists(" in_array array_search ", name) && ZEND_CALL_NUM_ARGS(call) > 2;
			touch_all(argument, is_flat ? 1 : DEEPEST, is_strict ? 0 : DEEPEST_OBJECT);
		} else if (!lists(BLIND, name)) {
			touch_all(argument, 1, 0);
		}
	}
}

static void touch_static_variable(zend_execute_data *frame)
{
	zend_string *name;
	zval *initial;
	ZEND_HASH_FOREACH_STR_KEY_VAL(frame->func->op_array.static_variables, name, initial) {
		touch_key(name, 0);
		asis_each_constant(Z_TYPE_P(initial) == IS_CONSTANT_AST ? Z_ASTVAL_P(initial) : NULL, touch_constant_name);
	} ZEND_HASH_FOREACH_END();
}

void asis_touch_operands(zend_execute_data *frame)
{
	const zend_op *op = frame->opline;
#define FIRST operand(frame, op->op1_type, op->op1)
#define SECOND operand(frame, op->op2_type, op->op2)
	switch (op->opcode) {
		case ZEND_FETCH_DIM_R: case ZEND_FETCH_DIM_W: case ZEND_FETCH_DIM_RW: case ZEND_FETCH_DIM_IS:
		case ZEND_FETCH_DIM_FUNC_ARG: case ZEND_FETCH_DIM_UNSET: case ZEND_FETCH_LIST_R: case ZEND_FETCH_LIST_W:
		case ZEND_ASSIGN_DIM: case ZEND_ASSIGN_DIM_OP: case ZEND_ISSET_ISEMPTY_DIM_OBJ: case ZEND_UNSET_DIM:
			/* The key that appending takes depends on the others. */
			return op->op2_type == IS_UNUSED ? touch_all(FIRST, 1, 0) : touch_name(SECOND);
		case ZEND_FETCH_OBJ_R: case ZEND_FETCH_OBJ_W: case ZEND_FETCH_OBJ_RW: case ZEND_FETCH_OBJ_IS:
		case ZEND_FETCH_OBJ_FUNC_ARG: case ZEND_FETCH_OBJ_UNSET: case ZEND_ASSIGN_OBJ: case ZEND_ASSIGN_OBJ_OP:
		case ZEND_ASSIGN_OBJ_REF: case ZEND_PRE_INC_OBJ: case ZEND_PRE_DEC_OBJ: case ZEND_POST_INC_OBJ:
		case ZEND_POST_DEC_OBJ: case ZEND_ISSET_ISEMPTY_PROP_OBJ: case ZEND_UNSET_OBJ:
			return touch_name(SECOND);
		/* The engine does a run of either of these in one step. */
		case ZEND_BIND_GLOBAL:
			for (; op->opcode == ZEND_BIND_GLOBAL; op++) {
				touch_name(RT_CONSTANT(op, op->op2));
			}
			return;
		case ZEND_RECV_INIT:
			for (; op->opcode == ZEND_RECV_INIT; op++) {
				const zval *initial = RT_CONSTANT(op, op->op2);
				asis_each_constant(Z_TYPE_P(initial) == IS_CONSTANT_AST ? Z_ASTVAL_P(initial) : NULL, touch_constant_name);
			}
			return;
		case ZEND_FETCH_R: case ZEND_FETCH_W: case ZEND_FETCH_RW: case ZEND_FETCH_IS: case ZEND_FETCH_FUNC_ARG:
		case ZEND_FETCH_UNSET: case ZEND_UNSET_VAR: case ZEND_ISSET_ISEMPTY_VAR: case ZEND_ARRAY_KEY_EXISTS:
		case ASIS_ANY_STATIC_PROP:
			return touch_name(FIRST);
		case ZEND_FETCH_CONSTANT:
			return touch_constant(SECOND);
		case ZEND_DEFINED:
			return touch_constant(FIRST);
#if PHP_VERSION_ID >= 80300
		case ZEND_BIND_INIT_STATIC_OR_JMP:
#endif
		case ZEND_BIND_STATIC:
			return touch_static_variable(frame);
		case ZEND_FE_RESET_R: case ZEND_FE_RESET_RW: case ZEND_CAST:
			return touch_all(FIRST, 1, op->opcode != ZEND_CAST || op->extended_value == IS_ARRAY);
		case ZEND_CLONE:
			return touch_all(op->op1_type == IS_UNUSED ? &frame->This : FIRST, 1, 1);
		case ZEND_COUNT: case ZEND_SEND_UNPACK: case ZEND_SEND_ARRAY: case ZEND_ADD_ARRAY_UNPACK: case ZEND_YIELD_FROM:
			return touch_all(FIRST, 1, 0);
		case ZEND_ADD: case ZEND_ASSIGN_OP:
			touch_all(FIRST, 1, 0);
			return touch_all(SECOND, 1, 0);
		case ZEND_IS_EQUAL: case ZEND_IS_NOT_EQUAL: case ZEND_IS_IDENTICAL: case ZEND_IS_NOT_IDENTICAL:
			if (Z_TYPE_P(FIRST) == Z_TYPE_P(SECOND) && Z_TYPE_P(FIRST) >= IS_ARRAY) {
				int objects = op->opcode == ZEND_IS_EQUAL || op->opcode == ZEND_IS_NOT_EQUAL ? DEEPEST_OBJECT : 0;
				touch_all(FIRST, DEEPEST, objects);
				touch_all(SECOND, DEEPEST, objects);
			}
			return;
		case ZEND_DO_ICALL: case ZEND_DO_FCALL: case ZEND_DO_FCALL_BY_NAME:
			return touch_arguments(frame->call);
#if PHP_VERSION_ID >= 80400
		case ZEND_FRAMELESS_ICALL_2: case ZEND_FRAMELESS_ICALL_3:
			touch_name(SECOND);
			touch_all(SECOND, 2, 0);
			ZEND_FALLTHROUGH;
		case ZEND_FRAMELESS_ICALL_1:
			return touch_all(FIRST, 2, 0);
#endif
	}
}

/* Which call is the first to need one depends on the order of tests, so all count as used by each. */
void asis_touch_class_needs(void)
{
	asis_each_class_need(asis_touch);
}
