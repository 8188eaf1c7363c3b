/* What code really reads, while it loads or from the checkout. No tape answers that, so `asis check --changed` must watch it. */
#include "internal.h"

/* Paths, with a slash after a folder that is listed, and variables of the environment as `$NAME`. */
static HashTable reads;
static bool is_noting;

void asis_note_read(const zend_execute_data *call)
{
	const zend_internal_function *function = &call->func->internal_function;
	const zval *subject = ZEND_CALL_NUM_ARGS(call) && function->num_args ? ZEND_CALL_ARG(call, 1) : NULL;
	if (!is_noting || !subject || Z_TYPE_P(subject) != IS_STRING || (function->fn_flags & ZEND_ACC_USER_ARG_INFO)
		|| asis_fence_level_for(call) == ASIS_FENCE_OPEN) {
		return;
	}
	asis_bytes parameter = asis_c_string(function->arg_info[0].name);
	bool is_variable = zend_string_equals_literal(function->function_name, "getenv");
	bool is_listing = asis_is(parameter, "directory") || asis_is(parameter, "pattern");
	char path[MAXPATHLEN];
	asis_name name = {.length = 0};
	if (is_variable) {
		asis_append(&name, asis_c_string("$"));
		asis_append(&name, asis_string(Z_STR_P(subject)));
	} else if ((is_listing || asis_is(parameter, "filename") || asis_is(parameter, "path"))
		&& !strstr(Z_STRVAL_P(subject), "://") && expand_filepath(Z_STRVAL_P(subject), path)) {
		asis_append(&name, asis_c_string(path));
		asis_append(&name, asis_c_string(is_listing ? "/" : ""));
	}
	if (name.length) {
		zend_hash_str_add_empty_element(&reads, name.text, name.length);
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(take_reads_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* What has been read since this was last asked. The first call starts the noting. */
static ZEND_NAMED_FUNCTION(take_reads)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (!is_noting) {
		zend_hash_init(&reads, 0, NULL, NULL, true);
		is_noting = true;
	}
	array_init(return_value);
	const zend_string *name;
	ZEND_HASH_FOREACH_STR_KEY(&reads, name) {
		add_next_index_stringl(return_value, ZSTR_VAL(name), ZSTR_LEN(name));
	} ZEND_HASH_FOREACH_END();
	zend_hash_clean(&reads);
}

const zend_function_entry asis_read_functions[] = {
	ASIS_FUNCTION(take_reads)
	ZEND_FE_END
};
