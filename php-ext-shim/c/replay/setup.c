/* What replay needs of the engine to set a test up: constants that come and go, streams that
 * lead nowhere, and subclasses of final classes. */
#include "internal.h"
#include "ext/spl/spl_directory.h"

static user_opcode_handler_t next_handlers[256];

/* The engine remembers where a constant is, and that it is not there. */
void asis_forget_constant(zend_execute_data *frame)
{
	if (frame->opline->opcode == ZEND_FETCH_CONSTANT || frame->opline->opcode == ZEND_DEFINED) {
		*(void **) ((char *) frame->run_time_cache + frame->opline->extended_value) = NULL;
	}
}

static int on_constant(zend_execute_data *frame)
{
	user_opcode_handler_t next = next_handlers[frame->opline->opcode];
	asis_forget_constant(frame);
	return next ? next(frame) : ZEND_USER_OPCODE_DISPATCH;
}

void asis_setup_startup(void)
{
	const uint8_t opcodes[] = {ZEND_FETCH_CONSTANT, ZEND_DEFINED};
	for (size_t i = 0; i < sizeof opcodes; i++) {
		next_handlers[opcodes[i]] = zend_get_user_opcode_handler(opcodes[i]);
		zend_set_user_opcode_handler(opcodes[i], on_constant);
	}
	CG(compiler_options) |= ZEND_COMPILE_NO_CONSTANT_SUBSTITUTION;
}

/* An SplFileObject or GlobIterator whose constructor the tape answered would refuse every method.
 * They share their handlers, which only an object leads to. */
void asis_setup_start_request(void)
{
	zval file;
	object_init_ex(&file, spl_ce_SplFileObject);
	((zend_object_handlers *) Z_OBJ_HT(file))->get_method = zend_std_get_method;
	zval_ptr_dtor(&file);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(undefine_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* The name has its namespace in lower case. PHP's own constants stay. */
static ZEND_NAMED_FUNCTION(undefine)
{
	zend_string *name;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_STR(name)
	ZEND_PARSE_PARAMETERS_END();
	const zend_constant *constant = zend_hash_find_ptr(EG(zend_constants), name);
	if (constant && ZEND_CONSTANT_MODULE_NUMBER(constant) == PHP_USER_CONSTANT) {
		zend_hash_del(EG(zend_constants), name);
	}
}

static ssize_t refuse_write(php_stream *stream, const char *bytes, size_t count)
{
	return -1;
}

static ssize_t refuse_read(php_stream *stream, char *bytes, size_t count)
{
	stream->eof = true;
	return -1;
}

static int close_nothing(php_stream *stream, int closes_handle)
{
	return 0;
}

static int flush_nothing(php_stream *stream)
{
	return 0;
}

ZEND_BEGIN_ARG_INFO_EX(stream_signature, 0, 0, 0)
ZEND_END_ARG_INFO()

/* Stands for a stream of the recording. It is not in memory, so each use goes to the tape. */
static ZEND_NAMED_FUNCTION(stream)
{
	static const php_stream_ops nowhere = {
		.write = refuse_write, .read = refuse_read, .close = close_nothing, .flush = flush_nothing, .label = "asis",
	};
	ZEND_PARSE_PARAMETERS_NONE();
	php_stream *stream = php_stream_alloc(&nowhere, NULL, NULL, "r+");
	php_stream_to_zval(stream, return_value);
}

ZEND_BEGIN_ARG_INFO_EX(close_stream_signature, 0, 0, 1)
	ZEND_ARG_INFO(0, stream)
ZEND_END_ARG_INFO()

/* Closes such a stream, and no other. */
static ZEND_NAMED_FUNCTION(close_stream)
{
	zval *resource;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_RESOURCE(resource)
	ZEND_PARSE_PARAMETERS_END();
	if (Z_RES_TYPE_P(resource) == php_file_le_stream() && ((php_stream *) Z_RES_VAL_P(resource))->ops->close == close_nothing) {
		zend_list_close(Z_RES_P(resource));
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(blank_signature, 0, 1, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, class, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* An object that no constructor has set up. Reflection refuses to make one of a final built-in. */
static ZEND_NAMED_FUNCTION(blank)
{
	zend_class_entry *class = NULL;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_CLASS(class)
	ZEND_PARSE_PARAMETERS_END();
	asis_make_stand_in(class, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(disarm_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, object, IS_OBJECT, 0)
ZEND_END_ARG_INFO()

/* Keeps the destructor of a copy from running. */
static ZEND_NAMED_FUNCTION(disarm)
{
	zend_object *object;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_OBJ(object)
	ZEND_PARSE_PARAMETERS_END();
	GC_ADD_FLAGS(object, IS_OBJ_DESTRUCTOR_CALLED);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(unseal_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, class, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Lets a double extend the class and override its methods. */
static ZEND_NAMED_FUNCTION(unseal)
{
	zend_class_entry *class = NULL;
	zend_function *method;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_CLASS(class)
	ZEND_PARSE_PARAMETERS_END();
	if (class->type == ZEND_USER_CLASS && !(class->ce_flags & ZEND_ACC_IMMUTABLE)) {
		class->ce_flags &= ~ZEND_ACC_FINAL;
		ZEND_HASH_FOREACH_PTR(&class->function_table, method) {
			if (method->type == ZEND_USER_FUNCTION) {
				method->common.fn_flags &= ~ZEND_ACC_FINAL;
			}
		} ZEND_HASH_FOREACH_END();
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(changed_settings_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* The ini settings that have been set since PHP started. */
static ZEND_NAMED_FUNCTION(changed_settings)
{
	const zend_ini_entry *entry;
	ZEND_PARSE_PARAMETERS_NONE();
	array_init(return_value);
	ZEND_HASH_FOREACH_PTR(EG(modified_ini_directives) ?: (HashTable *) &zend_empty_array, entry) {
		if (entry->value) {
			add_assoc_stringl(return_value, ZSTR_VAL(entry->name), ZSTR_VAL(entry->value), ZSTR_LEN(entry->value));
		}
	} ZEND_HASH_FOREACH_END();
}

const zend_function_entry asis_setup_functions[] = {
	ASIS_FUNCTION(changed_settings)
	ASIS_FUNCTION(undefine)
	ASIS_FUNCTION(stream)
	ASIS_FUNCTION(close_stream)
	ASIS_FUNCTION(blank)
	ASIS_FUNCTION(disarm)
	ASIS_FUNCTION(unseal)
	ZEND_FE_END
};
