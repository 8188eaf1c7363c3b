/* The questions that the table of built-ins asks about a call's arguments. */
#include "internal.h"
#include "ext/standard/file.h"
#include "php_memory_streams.h"

/* LIBXML_NOENT, DTDLOAD, DTDATTR, DTDVALID and XINCLUDE: each makes a parser open other documents. */
#define XML_LOADING_OPTIONS (2 | 4 | 8 | 16 | 1024)

/* The first of IntlDateFormatter's RELATIVE_ constants. */
#define RELATIVE_STYLES 128

/* The argument at `position`, counted from 1, or NULL if it is absent or null. */
static zval *argument(zend_execute_data *call, uint32_t position)
{
	if (position > ZEND_CALL_NUM_ARGS(call)) {
		return NULL;
	}
	zval *value = ZEND_CALL_ARG(call, position);
	ZVAL_DEREF(value);
	return Z_TYPE_P(value) > IS_NULL ? value : NULL;
}

static const char *text_of(const zval *value)
{
	return value && Z_TYPE_P(value) == IS_STRING ? Z_STRVAL_P(value) : NULL;
}

static php_stream *stream_of(const zval *value)
{
	bool is_stream = value && Z_TYPE_P(value) == IS_RESOURCE && Z_RES_TYPE_P(value) == php_file_le_stream();
	return is_stream ? Z_RES_VAL_P(value) : NULL;
}

static bool is_memory_stream(const php_stream *stream)
{
	return stream && (stream->ops == &php_stream_memory_ops || stream->ops == &php_stream_temp_ops
		|| !strcmp(stream->ops->label, "Output"));
}

static bool is_memory_path(const char *path)
{
	return path && (!strcasecmp(path, "php://memory") || !strcasecmp(path, "php://output")
		|| !strncasecmp(path, ZEND_STRL("php://temp")));
}

/* An archive counts as local, since code is loaded from archives. */
static bool is_local_path(const char *path)
{
	if (path && (!strncmp(path, ZEND_STRL("phar://")) || !strncmp(path, ZEND_STRL("file://")))) {
		path += strlen("phar://");
	}
	return path && (!strstr(path, "://") || !strcasecmp(path, "php://input"));
}

static bool is_read_mode(const zval *mode)
{
	const char *text = text_of(mode);
	return !mode || (text && text[0] == 'r' && !strchr(text, '+'));
}

/* Whether PHP's own parser finds all the named fields in the text, or rejects it. */
static bool names_fields(const char *parser, uint32_t count, zval *arguments, const char *const *fields)
{
	zend_function *function = zend_hash_str_find_ptr(CG(function_table), parser, strlen(parser));
	zval parsed;
	ZVAL_UNDEF(&parsed);
	if (function) {
		zend_call_known_function(function, NULL, NULL, &parsed, count, arguments, NULL);
	}
	if (Z_TYPE(parsed) != IS_ARRAY) {
		return false;
	}
	bool names_all = true;
	for (; *fields; fields++) {
		names_all &= Z_TYPE_P(zend_hash_str_find(Z_ARRVAL(parsed), *fields, strlen(*fields))) == IS_LONG;
	}
	bool is_rejected = Z_LVAL_P(zend_hash_str_find(Z_ARRVAL(parsed), ZEND_STRL("error_count"))) > 0;
	zval_ptr_dtor(&parsed);
	return names_all || is_rejected;
}

static bool are_all_given(zend_execute_data *call, uint32_t count)
{
	return !count || (argument(call, count) && are_all_given(call, count - 1));
}

/* `style` is an IntlDateFormatter, one of its constants, or a list that starts with one. */
static bool is_absolute_style(zval *style)
{
	zval type;
	if (style && Z_TYPE_P(style) == IS_ARRAY) {
		style = zend_hash_index_find(Z_ARRVAL_P(style), 0);
	} else if (style && Z_TYPE_P(style) == IS_OBJECT) {
		zend_class_entry *class = asis_built_in_class(Z_OBJCE_P(style));
		zend_function *getter = class ? zend_hash_str_find_ptr(&class->function_table, ZEND_STRL("getdatetype")) : NULL;
		if (!getter || !asis_ask_object(Z_OBJ_P(style), getter, &type)) {
			return false;
		}
		style = &type;
	}
	return !style || Z_TYPE_P(style) != IS_LONG || Z_LVAL_P(style) < RELATIVE_STYLES;
}

static bool is_inert(const zval *options)
{
	return !options || (Z_TYPE_P(options) == IS_LONG && !(Z_LVAL_P(options) & XML_LOADING_OPTIONS));
}

bool asis_condition_holds(const asis_rule *rule, zend_execute_data *call)
{
	zval *value = rule->argument ? argument(call, rule->argument) : &call->This, *next = argument(call, rule->argument + 1);
	switch (rule->condition) {
		case ASIS_CONDITION_GIVEN:
			return value;
		case ASIS_CONDITION_TRUE:
			return value && Z_TYPE_P(value) == IS_TRUE;
		case ASIS_CONDITION_ALL_GIVEN:
			return are_all_given(call, rule->argument);
		case ASIS_CONDITION_ZERO:
			return text_of(value) ? !strcmp(text_of(value), "0") : value && Z_TYPE_P(value) == IS_LONG && !Z_LVAL_P(value);
		case ASIS_CONDITION_OBJECT:
			return value && Z_TYPE_P(value) == IS_OBJECT;
		case ASIS_CONDITION_LITERAL_INI:
			return text_of(value) && !strstr(text_of(value), "${");
		case ASIS_CONDITION_ABSOLUTE_STYLE:
			return is_absolute_style(value);
		case ASIS_CONDITION_ABSENT:
			return !value;
		case ASIS_CONDITION_MEMORY_STREAM:
			return is_memory_stream(stream_of(value));
		case ASIS_CONDITION_MEMORY_PATH:
			return is_memory_path(text_of(value));
		case ASIS_CONDITION_LOCAL_PATH:
			return is_local_path(text_of(value));
		case ASIS_CONDITION_READ_ONLY_OPEN:
			return is_local_path(text_of(value)) && is_read_mode(next);
		case ASIS_CONDITION_FILE_STREAM:
			return stream_of(value) && stream_of(value)->wrapper == &php_plain_files_wrapper;
		case ASIS_CONDITION_WRITE_PIPE:
			return stream_of(value) && stream_of(value)->ops == &php_stream_stdio_ops && !stream_of(value)->wrapper
				&& stream_of(value)->mode[0] == 'w';
		case ASIS_CONDITION_ABSOLUTE_DATE:
			/* The empty string means now, although the parser rejects it. */
			return text_of(value) && text_of(value)[strspn(text_of(value), " \t\n")]
				&& names_fields("date_parse", 1, value, (const char *const[]){"year", "month", "day", NULL});
		case ASIS_CONDITION_ABSOLUTE_FORMAT:
			return text_of(value) && text_of(next) && names_fields("date_parse_from_format", 2,
				(zval[]){*value, *next}, (const char *const[]){"year", "month", "day", "hour", NULL});
		case ASIS_CONDITION_INERT_XML:
			return is_inert(value);
		case ASIS_CONDITION_INERT_XML_TEXT:
			return is_inert(value) && (!next || Z_TYPE_P(next) == IS_FALSE);
	}
	return false;
}
