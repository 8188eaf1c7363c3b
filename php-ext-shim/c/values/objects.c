/* Copies objects and closures, past their magic methods, hooks and handlers. */
#include "internal.h"
#include "ext/date/php_date.h"
#include "ext/spl/spl_fixedarray.h"
#include "zend_closures.h"
#include "zend_exceptions.h"

void asis_put_class(asis_capture *capture, const zend_class_entry *class)
{
	asis_put_text(capture, asis_class_name(class));
}

static void put_opaque(asis_capture *capture, const zend_object *object)
{
	asis_put_int(capture, ASIS_NODE_KIND_OPAQUE);
	asis_put_class(capture, object->ce);
}

/* Where an exception was made is not behaviour. */
static bool is_position_of_throwable(const zend_object *object, const zend_property_info *property, asis_bytes name)
{
	if (!instanceof_function(object->ce, zend_ce_throwable)) {
		return false;
	}
	bool is_built_in = property->ce->type == ZEND_INTERNAL_CLASS;
	return !strcmp(name.start, "file") || !strcmp(name.start, "line")
		|| (is_built_in && (!strcmp(name.start, "trace") || !strcmp(name.start, "string")));
}

static void put_declared_property(asis_capture *capture, const zend_object *object, const zend_property_info *property, zval *value)
{
	const char *mangled_class;
	asis_bytes name;
	zend_unmangle_property_name_ex(property->name, &mangled_class, &name.start, &name.length);
	bool is_pruned = property->ce->type == ZEND_USER_CLASS && !asis_keeps_name(capture, name);
	if (is_pruned || is_position_of_throwable(object, property, name)) {
		return;
	}
	asis_put_code(capture, ASIS_ITEM_PROPERTY);
	bool may_be_shadowed = (property->flags & ZEND_ACC_PRIVATE) && property->ce != object->ce;
	const zend_property_info *visible = may_be_shadowed
		? zend_hash_str_find_ptr(&object->ce->properties_info, name.start, name.length)
		: property;
	if (visible && visible->offset != property->offset) {
		asis_name qualified = {.length = 0};
		asis_append(&qualified, asis_class_name(property->ce));
		asis_append(&qualified, asis_c_string("::"));
		asis_append(&qualified, name);
		asis_put_text(capture, (asis_bytes){qualified.text, qualified.length});
	} else {
		asis_put_text(capture, name);
	}
	if (Z_ISUNDEF_P(value)) {
		asis_put_code(capture, ASIS_TAG_UNSET);
	} else {
		asis_put_value(capture, value);
	}
}

bool asis_is_as_declared(zval *value, const zval *initial)
{
	ZVAL_DEREF(value);
	return Z_TYPE_P(value) == IS_CONSTANT_AST || (Z_TYPE_P(value) == Z_TYPE_P(initial)
		&& (Z_TYPE_P(value) <= IS_TRUE || Z_LVAL_P(value) == Z_LVAL_P(initial)));
}

static void put_declared_properties(asis_capture *capture, zend_object *object, bool only_users)
{
	bool omits_defaults = asis_options(capture)->omits_defaults;
	for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
		const zend_property_info *property = object->ce->properties_info_table[slot];
		zval *value = &object->properties_table[slot];
		bool was_never_set = Z_ISUNDEF_P(value) && (Z_PROP_FLAG_P(value) & IS_PROP_UNINIT);
		bool is_omitted = omits_defaults && object->ce->type == ZEND_USER_CLASS
			&& asis_is_as_declared(value, &CE_DEFAULT_PROPERTIES_TABLE(object->ce)[slot]);
		if (property && !was_never_set && !is_omitted && !(only_users && property->ce->type == ZEND_INTERNAL_CLASS)) {
			put_declared_property(capture, object, property, value);
		}
	}
}

static void put_dynamic_properties(asis_capture *capture, const zend_object *object)
{
	zend_ulong index;
	zend_string *name;
	zval *value;
	ZEND_HASH_FOREACH_KEY_VAL(object->properties, index, name, value) {
		char digits[MAX_LENGTH_OF_LONG + 1];
		if (Z_TYPE_P(value) == IS_INDIRECT || !asis_keeps_key(capture, name, index)) {
			continue;
		}
		if (!name) {
			snprintf(digits, sizeof digits, ZEND_LONG_FMT, (zend_long) index);
		}
		asis_put_code(capture, ASIS_ITEM_PROPERTY);
		asis_put_text(capture, name ? asis_string(name) : asis_c_string(digits));
		asis_put_value(capture, value);
	} ZEND_HASH_FOREACH_END();
}

static void list_name(char *list, size_t size, size_t *length, const char *name)
{
	size_t more = strlen(name);
	if (more && !strchr(name, ' ') && *length + more < size) {
		*length += snprintf(list + *length, size - *length, "%s", name);
		list[(*length)++] = ' ';
	}
}

/* Names what a pruned copy lacks, so that replay notices code that comes to use it. */
static void put_omissions(asis_capture *capture, zend_object *object)
{
	static char list[1 << 14];
	size_t length = 0;
	for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
		const zend_property_info *property = object->ce->properties_info_table[slot];
		const char *name = property ? zend_get_unmangled_property_name(property->name) : NULL;
		if (name && property->ce->type == ZEND_USER_CLASS && !asis_keeps_name(capture, asis_c_string(name))
				&& !asis_is_as_declared(&object->properties_table[slot], &CE_DEFAULT_PROPERTIES_TABLE(object->ce)[slot])) {
			list_name(list, sizeof list, &length, name);
		}
	}
	if (object->properties) {
		zend_string *name;
		const zval *value;
		ZEND_HASH_FOREACH_STR_KEY_VAL(object->properties, name, value) {
			if (name && Z_TYPE_P(value) != IS_INDIRECT && !asis_keeps_name(capture, asis_string(name))) {
				list_name(list, sizeof list, &length, ZSTR_VAL(name));
			}
		} ZEND_HASH_FOREACH_END();
	}
	if (length) {
		asis_put_field(capture, ASIS_ITEM_STATE, "omitted");
		asis_put_text(capture, (asis_bytes){list, length - 1});
	}
}

/* The variables in `use`, or those that an arrow function takes, but not static variables. */
static void put_bound_variables(asis_capture *capture, const zend_op_array *code)
{
	const HashTable *variables = code->static_variables ? ZEND_MAP_PTR_GET(code->static_variables_ptr) : NULL;
	const zend_op *op = code->opcodes + code->num_args + !!(code->fn_flags & ZEND_ACC_VARIADIC);
	for (; variables && op->opcode == ZEND_BIND_STATIC; op++) {
		uint32_t flags = op->extended_value & (ZEND_BIND_REF | ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT);
		Bucket *variable = (Bucket *) ((char *) variables->arData + (op->extended_value & ~flags));
		if (!(flags & (ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT)) || Z_ISUNDEF(variable->val)) {
			continue;
		}
		asis_put_code(capture, ASIS_ITEM_PROPERTY);
		asis_put_text(capture, asis_string(variable->key));
		if (Z_ISREF(variable->val)) {
			asis_put_reference(capture, Z_REF(variable->val));
		} else {
			asis_put_value(capture, &variable->val);
		}
	}
}

static void put_closure(asis_capture *capture, zend_object *object)
{
	zend_class_entry *called = NULL;
	zend_function *function;
	zend_object *this = NULL;
	object->handlers->get_closure(object, &called, &function, &this, true);

	bool wraps_function = function->common.fn_flags & ZEND_ACC_FAKE_CLOSURE || function->type != ZEND_USER_FUNCTION;
	asis_name name = {.length = 0};
	if (wraps_function) {
		asis_append_function(&name, function);
		asis_append(&name, asis_c_string("(...)"));
	} else if (UNEXPECTED(asis_options(capture)->places_closures)) {
		asis_append(&name, asis_c_string("closure"));
		asis_put_number(capture, zend_string_hash_val(function->op_array.filename));
		asis_put_number(capture, (uint64_t) function->op_array.line_start << 32 | function->op_array.num_args);
	} else {
		asis_append(&name, asis_closure_name(&function->op_array));
	}
	if (!name.length) {
		return put_opaque(capture, object);
	}
	asis_put_int(capture, ASIS_NODE_KIND_CLOSURE);
	asis_put_text(capture, (asis_bytes){name.text, name.length});
	if (function->common.scope && !wraps_function) {
		asis_put_field(capture, ASIS_ITEM_STATE, "scope");
		asis_put_class(capture, function->common.scope);
	}
	if (this) {
		asis_put_field(capture, ASIS_ITEM_STATE, "this");
		asis_put_object(capture, this);
	} else if (called && called != function->common.scope) {
		asis_put_field(capture, ASIS_ITEM_STATE, "called");
		asis_put_class(capture, called);
	}
	if (!wraps_function) {
		if (function->op_array.static_variables) {
			asis_put_inside(capture, &(zval){.value.obj = object, .u1.type_info = IS_OBJECT_EX});
		}
		put_bound_variables(capture, &function->op_array);
	}
}

/* It keeps its connection in private properties, which change with each call that the tape answers. */
static bool is_soap_client(const zend_class_entry *class)
{
	class = asis_built_in_class(class);
	return class && zend_string_equals_literal(class->name, "SoapClient");
}

/* Whether all of an object's state is in its properties. */
static bool is_plain(const zend_object *object)
{
	return (object->handlers == &std_object_handlers && !is_soap_client(object->ce)) || instanceof_function(object->ce, zend_ce_throwable);
}

/* These copy their state into dynamic properties whenever they are dumped. */
static bool mirrors_state(const zend_object *object)
{
	return instanceof_function(object->ce, php_date_get_interval_ce())
		|| instanceof_function(object->ce, php_date_get_period_ce())
		|| instanceof_function(object->ce, spl_ce_SplFixedArray);
}

/* Writes a node's kind, label and contents. */
void asis_put_object_node(asis_capture *capture, zend_object *object)
{
	const asis_copy_options *options = asis_options(capture);
	if (UNEXPECTED((options->is_opaque && options->is_opaque(object)) || object == options->callee)) {
		return put_opaque(capture, object);
	}
	if (object->ce == zend_ce_closure) {
		return put_closure(capture, object);
	}
	bool is_date = !is_plain(object) && asis_is_date(object->ce);
	if (!is_plain(object) && !is_date && !asis_is_container(object->ce)) {
		zval value;
		ZVAL_OBJ(&value, object);
		put_opaque(capture, object);
		asis_put_inside(capture, &value);
		return put_declared_properties(capture, object, true);
	}
	asis_put_int(capture, ASIS_NODE_KIND_OBJECT);
	asis_put_class(capture, object->ce);
	if (is_date) {
		asis_put_date_state(capture, object);
	} else if (!is_plain(object)) {
		asis_put_container_state(capture, object);
	} else if (asis_put_lazy_state(capture, object)) {
		return;
	} else if (options->is_of_arguments && asis_is_pruned(capture) && !instanceof_function(object->ce, zend_ce_throwable)) {
		put_omissions(capture, object);
	}
	put_declared_properties(capture, object, is_date);
	if (object->properties && !mirrors_state(object)) {
		put_dynamic_properties(capture, object);
	}
}
