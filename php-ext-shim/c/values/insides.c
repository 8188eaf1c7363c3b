/* Tells what a memory stream or an object of an extension holds. The recording and replay both ask
 * here, so they describe it alike. replay/suite/php/Values/Insides.php builds it from that. */
#include "internal.h"
#include "ext/standard/file.h"
#include "php_memory_streams.h"

/* For a value that is of a known sort, but too large or too odd to describe. */
void asis_give_up(zval *fields)
{
	zend_hash_clean(Z_ARRVAL_P(fields));
	add_assoc_bool(fields, "unknown", true);
}

static void look_inside_stream(php_stream *stream, zval *fields)
{
	bool is_temporary = php_stream_is(stream, PHP_STREAM_IS_TEMP), is_output = !strcmp(stream->ops->label, "Output");
	if (!is_temporary && !is_output && !php_stream_is(stream, PHP_STREAM_IS_MEMORY)) {
		return;
	}
	/* The data of php://temp starts with the stream that it wraps: one in memory, or later a file. */
	php_stream *store = is_temporary ? *(php_stream **) stream->abstract : stream;
	zend_string *contents = store && php_stream_is(store, PHP_STREAM_IS_MEMORY) ? php_stream_memory_get_buffer(store) : NULL;
	if (stream->readfilters.head || stream->writefilters.head || (!is_output && (!contents || ZSTR_LEN(contents) > ASIS_MOST_INSIDE))) {
		return asis_give_up(fields);
	}
	add_assoc_string(fields, "stream", is_output ? "php://output" : is_temporary ? "php://temp" : "php://memory");
	if (is_output) {
		return;
	}
	add_assoc_stringl(fields, "contents", ZSTR_VAL(contents), ZSTR_LEN(contents));
	add_assoc_long(fields, "offset", stream->position);
	if (stream->eof && stream->readpos == stream->writepos) {
		add_assoc_bool(fields, "ended", true);
	}
	if (stream->mode[0] == 'a') {
		add_assoc_bool(fields, "appends", true);
	}
}

/* Gives values by name, which the caller frees. For any other value there are none. */
void asis_look_inside(const zval *value, zval *fields)
{
	array_init(fields);
	if (Z_TYPE_P(value) == IS_RESOURCE && Z_RES_TYPE_P(value) == php_file_le_stream()) {
		look_inside_stream(Z_RES_VAL_P(value), fields);
	} else if (Z_TYPE_P(value) == IS_OBJECT && asis_built_in_class(Z_OBJCE_P(value))) {
		asis_look_inside_closure(Z_OBJ_P(value), fields);
		asis_look_inside_date(Z_OBJ_P(value), fields);
		asis_look_inside_hash(Z_OBJ_P(value), fields);
		asis_look_inside_intl(Z_OBJ_P(value), fields);
		asis_look_inside_reflection(Z_OBJ_P(value), fields);
		asis_look_inside_xml(Z_OBJ_P(value), fields);
	}
}

/* Sets what PHP code cannot. Returns false if the fields do not fit the object. */
bool asis_set_inside(zend_object *object, const HashTable *fields)
{
	return asis_is_hash(object) ? asis_set_hash(object, fields) : asis_set_closure(object, fields) || asis_set_xml_view(object, fields);
}

void asis_put_inside(asis_capture *capture, const zval *value)
{
	zval fields, *field;
	const zend_string *name;
	asis_look_inside(value, &fields);
	ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL(fields), name, field) {
		asis_put_field(capture, ASIS_ITEM_STATE, ZSTR_VAL(name));
		asis_put_value(capture, field);
	} ZEND_HASH_FOREACH_END();
	zval_ptr_dtor_nogc(&fields);
}
