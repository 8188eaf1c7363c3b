/* Lets the support code read and set what PHP keeps out of reach: the insides of objects and
 * streams, and the last error. */
#include "internal.h"

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(inside_signature, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, value, IS_MIXED, 0)
ZEND_END_ARG_INFO()

/* The fields that a recording would hold of it. */
static ZEND_NAMED_FUNCTION(inside)
{
	zval *value;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_ZVAL(value)
	ZEND_PARSE_PARAMETERS_END();
	asis_look_inside(value, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(set_inside_signature, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, object, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, fields, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* Sets a hash's workings, a SimpleXMLElement's view or a closure's static variables. Returns whether it could. */
static ZEND_NAMED_FUNCTION(set_inside)
{
	zend_object *object;
	HashTable *fields;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_OBJ(object)
		Z_PARAM_ARRAY_HT(fields)
	ZEND_PARSE_PARAMETERS_END();
	RETURN_BOOL(asis_set_inside(object, fields));
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(set_last_error_signature, 0, 4, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, type, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, message, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, file, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, line, IS_LONG, 0)
ZEND_END_ARG_INFO()

static void replace_text(zend_string **slot, zend_string *text)
{
	if (*slot) {
		zend_string_release(*slot);
	}
	*slot = zend_string_copy(text);
}

/* Makes error_get_last() say this, and raises nothing. */
static ZEND_NAMED_FUNCTION(set_last_error)
{
	zend_long type, line;
	zend_string *message, *file;
	ZEND_PARSE_PARAMETERS_START(4, 4)
		Z_PARAM_LONG(type)
		Z_PARAM_STR(message)
		Z_PARAM_STR(file)
		Z_PARAM_LONG(line)
	ZEND_PARSE_PARAMETERS_END();
	PG(last_error_type) = (int) type;
	PG(last_error_lineno) = (int) line;
	replace_text(&PG(last_error_message), message);
	replace_text(&PG(last_error_file), file);
}

const zend_function_entry asis_inside_functions[] = {
	ASIS_FUNCTION(inside)
	ASIS_FUNCTION(set_inside)
	ASIS_FUNCTION(set_last_error)
	ZEND_FE_END
};
