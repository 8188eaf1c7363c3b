/* Finds and copies the state variables by name. One that does not exist, or is still as it was
 * declared, is copied as unset: an edit of its declaration must show in replay. */
#include "internal.h"
#include "zend_ini.h"

static void *find_in_any_case(HashTable *table, asis_bytes name)
{
	char lower[sizeof(asis_name)];
	return name.length < sizeof lower
		? zend_hash_str_find_ptr(table, zend_str_tolower_copy(lower, name.start, name.length), name.length)
		: NULL;
}

/* Takes what follows the last `::` off the name, and returns it. */
static asis_bytes take_member(asis_bytes *name)
{
	const char *colon = memrchr(name->start, ':', name->length);
	if (!colon || colon == name->start) {
		return (asis_bytes){NULL, 0};
	}
	asis_bytes member = {colon + 1, name->start + name->length - colon - 1};
	name->length = colon - 1 - name->start;
	return member;
}

/* `name` is `function::$variable`. Before the function's first call, the variable exists only if
 * it `is_needed`. `initial` stays NULL if there is no such variable. */
zval *asis_static_variable(asis_bytes name, bool is_needed, zval **initial)
{
	asis_bytes variable = take_member(&name), method = take_member(&name);
	zend_class_entry *class = method.start ? find_in_any_case(EG(class_table), name) : NULL;
	zend_function *function = !method.start ? find_in_any_case(EG(function_table), name)
		: class ? find_in_any_case(&class->function_table, method) : NULL;
	*initial = NULL;
	if (!variable.length || !function || function->type != ZEND_USER_FUNCTION || !function->op_array.static_variables) {
		return NULL;
	}
	zend_op_array *code = &function->op_array;
	*initial = zend_hash_str_find(code->static_variables, variable.start + 1, variable.length - 1);
	HashTable *variables = ZEND_MAP_PTR_GET(code->static_variables_ptr);
	if (!variables && is_needed) {
		variables = zend_array_dup(code->static_variables);
		ZEND_MAP_PTR_SET(code->static_variables_ptr, variables);
	}
	return variables ? zend_hash_str_find(variables, variable.start + 1, variable.length - 1) : NULL;
}

static zval *static_property(asis_bytes name, zval **initial)
{
	asis_bytes member = take_member(&name);
	zend_class_entry *class = member.length ? find_in_any_case(EG(class_table), name) : NULL;
	const zend_property_info *property = class && (class->ce_flags & ZEND_ACC_LINKED)
		? zend_hash_str_find_ptr(&class->properties_info, member.start + 1, member.length - 1)
		: NULL;
	if (!property || !(property->flags & ZEND_ACC_STATIC)) {
		return NULL;
	}
	*initial = &property->ce->default_static_members_table[property->offset];
	return CE_STATIC_MEMBERS(property->ce) ? &CE_STATIC_MEMBERS(property->ce)[property->offset] : NULL;
}

/* Gives NULL for unset. `exists` is false for the property of a class that is not loaded. */
static zval *find(const asis_variable *variable, zval *spare, bool *exists)
{
	zval *value = NULL, *initial = NULL;
	*exists = true;
	if (variable->kind == ASIS_VARIABLE_KIND_GLOBAL) {
		value = zend_hash_str_find_ind(&EG(symbol_table), variable->name.start, variable->name.length);
	} else if (variable->kind == ASIS_VARIABLE_KIND_CONSTANT) {
		zend_constant *constant = zend_hash_str_find_ptr(EG(zend_constants), variable->name.start, variable->name.length);
		value = constant ? &constant->value : NULL;
	} else if (variable->kind == ASIS_VARIABLE_KIND_SETTING) {
		const zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), variable->name.start, variable->name.length);
		*exists = entry;
		value = spare;
		ZVAL_INTERNED_STR(value, entry && entry->value ? entry->value : ZSTR_EMPTY_ALLOC());
	} else {
		value = variable->kind == ASIS_VARIABLE_KIND_PROPERTY
			? static_property(variable->name, &initial)
			: asis_static_variable(variable->name, false, &initial);
		*exists = initial;
		value = value && !asis_is_as_declared(value, initial) ? value : NULL;
	}
	return value;
}

/* `global` and `static` make references, which matter only where something else holds them too. */
static void put_variable_value(asis_capture *capture, zval *value)
{
	if (!value || Z_ISUNDEF_P(value)) {
		return asis_put_code(capture, ASIS_TAG_UNSET);
	}
	if (Z_ISREF_P(value) && !asis_knows_node(capture, &(asis_identity){.address = ASIS_ADDRESS(Z_REF_P(value)), .kind = IS_REFERENCE})) {
		value = Z_REFVAL_P(value);
	}
	asis_put_value(capture, value);
}

static asis_mention copy_into(asis_capture *capture, uint32_t index, const asis_variable *variable)
{
	zval spare;
	bool exists;
	zval *value = find(variable, &spare, &exists);
	asis_mention action = asis_note_mention(index, variable, exists);
	if (action == ASIS_MENTION_COPY && asis_has_memory(capture)) {
		put_variable_value(capture, value);
		asis_put_nodes(capture);
		asis_close_variable(capture);
	}
	return action;
}

static bool takes_variables(asis_capture *capture)
{
	return asis_is_whole(capture) && !asis_options(capture)->foreign_handler;
}

/* Copies a state variable for each open call that does not have it yet. */
void asis_copy_variable(uint8_t kind, asis_bytes name)
{
	asis_capture *capture;
	for (uint32_t i = 0; (capture = asis_open_capture(i)); i++) {
		if (takes_variables(capture) && copy_into(capture, i, &(asis_variable){name, kind}) == ASIS_MENTION_KNOWN) {
			break;
		}
	}
}

void asis_copy_request_variable(uint8_t kind, asis_bytes name)
{
	asis_capture *capture = asis_request_capture();
	if (capture) {
		copy_into(capture, ASIS_THE_REQUEST, &(asis_variable){name, kind});
	}
}

/* For a setting that no ini entry holds. Copies it for the request, and each open call that does not have it yet. */
void asis_copy_setting_as(const char *name, asis_bytes value)
{
	for (uint32_t i = 0, count = asis_capture_depth(); i < count; i++) {
		bool is_request = i + 1 == count;
		asis_capture *capture = is_request ? asis_request_capture() : asis_open_capture(i);
		const asis_variable variable = {asis_c_string(name), ASIS_VARIABLE_KIND_SETTING};
		if (capture && asis_note_mention(is_request ? ASIS_THE_REQUEST : i, &variable, true) == ASIS_MENTION_COPY) {
			asis_put_text(capture, value);
			asis_close_variable(capture);
		}
	}
}

/* Superglobals are left to the code that names them. */
static bool is_ordinary(const zend_string *name)
{
	return name && !zend_hash_exists(CG(auto_globals), (zend_string *) name);
}

void asis_copy_all_globals(void)
{
	bool is_needed = false;
	asis_capture *capture;
	for (uint32_t i = 0; (capture = asis_open_capture(i)); i++) {
		if (takes_variables(capture)) {
			is_needed |= !asis_follows_all_globals(capture);
			asis_follow_all_globals(capture);
		}
	}
	zend_string *name;
	ZEND_HASH_FOREACH_STR_KEY(&EG(symbol_table), name) {
		if (is_needed && is_ordinary(name)) {
			asis_copy_variable(ASIS_VARIABLE_KIND_GLOBAL, asis_string(name));
		}
	} ZEND_HASH_FOREACH_END();
}

void asis_copy_change(asis_capture *capture, const asis_variable *variable)
{
	zval spare;
	bool exists;
	zval *value = find(variable, &spare, &exists);
	if (exists && asis_open_change(capture, variable)) {
		put_variable_value(capture, value);
		asis_close_change(capture);
	}
}

/* Replay finds out which settings a call changes. */
void asis_copy_changes(asis_capture *capture)
{
	bool has_all_globals = asis_follows_all_globals(capture);
	asis_variable variable;
	for (uint32_t i = 0; asis_variable_at(capture, i, &variable); i++) {
		bool comes_later = has_all_globals && variable.kind == ASIS_VARIABLE_KIND_GLOBAL
			&& zend_hash_str_exists(&EG(symbol_table), variable.name.start, variable.name.length)
			&& !zend_hash_str_exists(CG(auto_globals), variable.name.start, variable.name.length);
		if (variable.kind != ASIS_VARIABLE_KIND_SETTING && !comes_later) {
			asis_copy_change(capture, &variable);
		}
	}
	zend_string *name;
	ZEND_HASH_FOREACH_STR_KEY(&EG(symbol_table), name) {
		if (!has_all_globals) {
			break;
		}
		if (is_ordinary(name)) {
			asis_copy_change(capture, &(asis_variable){asis_string(name), ASIS_VARIABLE_KIND_GLOBAL});
		}
	} ZEND_HASH_FOREACH_END();
}
