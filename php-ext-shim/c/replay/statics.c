/* Sets static variables, which PHP code cannot, and puts all statics back after a test. */
#include "internal.h"

/* By the address of each static: its value, unless it was as declared. */
static HashTable *kept;

/* The few functions that have static variables, out of so many that have been looked at. None is ever removed. */
static HashTable owners;
static uint32_t functions_seen;

/* Is called before a fork too, so that not each one looks at them all. */
void asis_find_statics(void)
{
	if (functions_seen == zend_hash_num_elements(EG(function_table))) {
		return;
	}
	if (!functions_seen) {
		zend_hash_init(&owners, 0, NULL, NULL, true);
	}
	uint32_t position = 0;
	zend_function *function;
	ZEND_HASH_FOREACH_PTR(EG(function_table), function) {
		if (position++ >= functions_seen && function->type == ZEND_USER_FUNCTION && function->op_array.static_variables) {
			zend_hash_next_index_insert_ptr(&owners, function);
		}
	} ZEND_HASH_FOREACH_END();
	functions_seen = position;
}

/* Functions last for one request. */
void asis_statics_start_request(void)
{
	if (functions_seen) {
		zend_hash_destroy(&owners);
		functions_seen = 0;
	}
}

static void each_variable(asis_static_visitor *visit, void *context, HashTable *functions, const zend_class_entry *scope)
{
	zend_function *function;
	ZEND_HASH_FOREACH_PTR(functions, function) {
		if (function->type != ZEND_USER_FUNCTION || function->common.scope != scope || !function->op_array.static_variables
				|| !ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr)) {
			continue;
		}
		HashTable *variables = ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr);
		asis_name owner;
		zend_string *name;
		zval *initial;
		owner.length = 0;
		asis_append_function(&owner, function);
		ZEND_HASH_FOREACH_STR_KEY_VAL(function->op_array.static_variables, name, initial) {
			visit(context, &owner, name, zend_hash_find(variables, name), initial, true);
		} ZEND_HASH_FOREACH_END();
	} ZEND_HASH_FOREACH_END();
}

static void each_property(asis_static_visitor *visit, void *context, zend_class_entry *class)
{
	zend_string *name;
	const zend_property_info *property;
	asis_name owner;
	owner.length = 0;
	asis_append(&owner, asis_string(class->name));
	ZEND_HASH_FOREACH_STR_KEY_PTR(&class->properties_info, name, property) {
		if ((property->flags & ZEND_ACC_STATIC) && property->ce == class) {
			uint32_t slot = property->offset;
			visit(context, &owner, name, &CE_STATIC_MEMBERS(class)[slot], &class->default_static_members_table[slot], false);
		}
	} ZEND_HASH_FOREACH_END();
}

static bool is_test_code(const zend_string *name)
{
	return !strncmp(ZSTR_VAL(name), ZEND_STRL("Asis\\")) || !strncmp(ZSTR_VAL(name), ZEND_STRL("PHPUnit\\"));
}

/* Visits the static properties and variables that PHP has set up so far. */
void asis_each_static(asis_static_visitor *visit, void *context)
{
	zend_class_entry *class;
	asis_find_statics();
	each_variable(visit, context, &owners, NULL);
	ZEND_HASH_FOREACH_PTR(EG(class_table), class) {
		bool has_variables = class->ce_flags & ZEND_HAS_STATIC_IN_METHODS;
		if (class->type == ZEND_USER_CLASS && (class->ce_flags & ZEND_ACC_LINKED) && (has_variables || class->default_static_members_count)
				&& !is_test_code(class->name)) {
			if (class->default_static_members_count && CE_STATIC_MEMBERS(class)) {
				each_property(visit, context, class);
			}
			if (has_variables) {
				each_variable(visit, context, &class->function_table, class);
			}
		}
	} ZEND_HASH_FOREACH_END();
}

static void replace(zval *slot, zval *value)
{
	zval old;
	ZVAL_COPY_VALUE(&old, slot);
	ZVAL_COPY(slot, value);
	zval_ptr_dtor(&old);
}

static void keep_one(void *skips_variables, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable)
{
	zval copy;
	bool is_bound = !is_variable || Z_ISREF_P(value);
	if (is_bound && !(is_variable && skips_variables) && Z_TYPE_P(value) != IS_CONSTANT_AST && !Z_ISUNDEF_P(value)
			&& !zend_hash_index_exists(kept, ASIS_ADDRESS(value))) {
		ZVAL_COPY_DEREF(&copy, value);
		zend_hash_index_add_new(kept, ASIS_ADDRESS(value), &copy);
	}
}

static void keep_declared(void *unused, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable)
{
	if (!is_variable && Z_TYPE_P(initial) != IS_CONSTANT_AST && !Z_ISUNDEF_P(initial) && zend_hash_index_add(kept, ASIS_ADDRESS(value), initial)) {
		Z_TRY_ADDREF_P(initial);
	}
}

/* PHP sets a class's properties up on first use. What the test has since done to them is no part of loading. */
void asis_keep_declared_statics(void)
{
	if (kept && !asis_autoload_depth) {
		asis_each_static(keep_declared, NULL);
	}
}

/* A class that has just been loaded may have set up its own properties. */
void asis_keep_new_statics(void)
{
	if (kept && !asis_autoload_depth) {
		asis_each_static(keep_one, kept);
	}
}

/* `discarded` holds the values until all are replaced, since a destructor may declare code. */
static void rewind_one(void *discarded, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable)
{
	zval *before = zend_hash_index_find(kept, ASIS_ADDRESS(value));
	if (!before && !is_variable && Z_TYPE_P(initial) == IS_CONSTANT_AST) {
		return;
	}
	if (before && is_variable) {
		ZVAL_MAKE_REF(value);
	}
	if (before || !is_variable) {
		ZVAL_DEREF(value);
	}
	if (Z_REFCOUNTED_P(value)) {
		Z_ADDREF_P(value);
		add_next_index_zval(discarded, value);
	}
	replace(value, before ?: initial);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(keep_statics_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

static ZEND_NAMED_FUNCTION(keep_statics)
{
	ZEND_PARSE_PARAMETERS_NONE();
	kept = kept ?: zend_new_array(64);
	asis_each_static(keep_one, NULL);
}

#define rewind_statics_signature keep_statics_signature

static ZEND_NAMED_FUNCTION(rewind_statics)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (kept) {
		zval discarded;
		array_init(&discarded);
		asis_each_static(rewind_one, &discarded);
		HashTable *values = kept;
		kept = NULL;
		zend_array_destroy(values);
		zval_ptr_dtor(&discarded);
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(variable_signature, 0, 1, IS_ARRAY, 1)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, newValue, IS_ARRAY, 1)
ZEND_END_ARG_INFO()

/* A static variable's `declared` and `current` values, where it has them, or null if there is no
 * such variable. `[$value]` sets it first, and `[]` takes it back to its declaration. */
static ZEND_NAMED_FUNCTION(variable)
{
	zend_string *name;
	HashTable *new_value = NULL;
	ZEND_PARSE_PARAMETERS_START(1, 2)
		Z_PARAM_STR(name)
		Z_PARAM_OPTIONAL
		Z_PARAM_ARRAY_HT_OR_NULL(new_value)
	ZEND_PARSE_PARAMETERS_END();

	zval *initial, *slot = asis_static_variable(asis_string(name), true, &initial), copy;
	if (!slot) {
		RETURN_NULL();
	}
	zval *value = new_value ? zend_hash_index_find(new_value, 0) : NULL;
	if (new_value) {
		replace(slot, value ?: initial);
	}
	if (value) {
		ZVAL_MAKE_REF(slot);
	}
	array_init(return_value);
	if (Z_TYPE_P(initial) != IS_CONSTANT_AST) {
		ZVAL_COPY(&copy, initial);
		add_assoc_zval(return_value, "declared", &copy);
	}
	if (Z_ISREF_P(slot)) {
		ZVAL_COPY_DEREF(&copy, slot);
		add_assoc_zval(return_value, "current", &copy);
	}
}

const zend_function_entry asis_static_functions[] = {
	ASIS_FUNCTION(keep_statics)
	ASIS_FUNCTION(rewind_statics)
	ASIS_FUNCTION(variable)
	ZEND_FE_END
};
