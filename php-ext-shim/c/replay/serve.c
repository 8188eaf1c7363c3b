/* Runs an entry script as PHP would run a request: in the global scope, with no caller, output
 * buffer or handler around it, and on to its shutdown functions and destructors. The process is
 * good for little else afterwards. */
#include "internal.h"
#include "SAPI.h"
#include "ext/standard/basic_functions.h"
#include "zend_exceptions.h"
#include "zend_observer.h"
#include "zend_smart_str.h"

static smart_str body;
static zval errors;

static size_t collect(const char *text, size_t length)
{
	smart_str_appendl(&body, text, length);
	return length;
}

asis_bytes asis_served(void)
{
	return (asis_bytes){body.s ? ZSTR_VAL(body.s) : NULL, smart_str_get_len(&body)};
}

/* For the errors that no handler of the program took. */
void asis_note_served_error(int level, zend_string *message)
{
	level &= E_ALL;
	if (!Z_ISUNDEF(errors) && ((level & E_FATAL_ERRORS) || ((level & EG(error_reporting)) && EG(error_handling) == EH_NORMAL))) {
		zval pair[2];
		ZVAL_LONG(&pair[0], level);
		ZVAL_STR_COPY(&pair[1], message);
		add_next_index_array(&errors, zend_new_pair(&pair[0], &pair[1]));
	}
}

static int release_lone_object(zval *value)
{
	ZVAL_DEINDIRECT(value);
	return Z_TYPE_P(value) == IS_OBJECT && Z_REFCOUNT_P(value) == 1 ? ZEND_HASH_APPLY_REMOVE : ZEND_HASH_APPLY_KEEP;
}

/* In PHP's own order: the globals that alone hold an object, last first, and then the rest. */
static void call_destructors(void)
{
	uint32_t count;
	do {
		count = zend_hash_num_elements(&EG(symbol_table));
		zend_hash_reverse_apply(&EG(symbol_table), release_lone_object);
	} while (count != zend_hash_num_elements(&EG(symbol_table)));
	zend_objects_store_call_destructors(&EG(objects_store));
}

/* PHP saves an open session after all else. A tape that has no handlers on it lacks that too. */
static void save_session(void)
{
	zend_function *write_close = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("session_write_close"));
	if (write_close && asis_has_handlers_taped) {
		zend_call_known_function(write_close, NULL, NULL, NULL, 0, NULL, NULL);
	}
}

static zend_string *script;

static void run_script(void)
{
	zend_file_handle file;
	zend_stream_init_filename_ex(&file, script);
	file.primary_script = true;
	zend_execute_scripts(ZEND_REQUIRE, NULL, 1, &file);
	zend_destroy_file_handle(&file);
}

/* After a fatal error, the globals still point into the frames that it abandoned. */
static int detach(zval *value)
{
	if (Z_TYPE_P(value) == IS_INDIRECT) {
		zval *variable = Z_INDIRECT_P(value);
		ZVAL_NULL(value);
		if (Z_ISUNDEF_P(variable)) {
			return ZEND_HASH_APPLY_REMOVE;
		}
		ZVAL_COPY_VALUE(value, variable);
	}
	return ZEND_HASH_APPLY_KEEP;
}

static void survive(void (*phase)(void))
{
	zend_vm_stack stack = EG(vm_stack);
	zval *top = EG(vm_stack_top), *end = EG(vm_stack_end);
	EG(current_execute_data) = NULL;
	zend_try {
		phase();
	} zend_end_try();
	asis_in_support_code = false;
	if (CG(unclean_shutdown) && ZEND_OBSERVER_ENABLED) {
		zend_observer_fcall_end_all();
	}
	zend_hash_apply(&EG(symbol_table), detach);
	EG(vm_stack) = stack;
	EG(vm_stack_top) = top;
	EG(vm_stack_end) = end;
}

static zend_execute_data *global_frame(zend_execute_data *frame)
{
	while (frame && !((ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE) && frame->symbol_table == &EG(symbol_table))) {
		frame = frame->prev_execute_data;
	}
	return frame;
}

/* zlib reads the encodings that the client accepts from PHP's own copy of $_SERVER. */
static void adopt_server_variables(void)
{
	zval *server = zend_hash_str_find_ind(&EG(symbol_table), ZEND_STRL("_SERVER"));
	if (server) {
		zval_ptr_dtor(&PG(http_globals)[TRACK_VARS_SERVER]);
		ZVAL_COPY_DEREF(&PG(http_globals)[TRACK_VARS_SERVER], server);
	}
}

static void run_request(zend_long buffer_bytes, zend_string *handler)
{
	zend_output_globals outer_output = output_globals;
	size_t (*outer_write)(const char *, size_t) = sapi_module.ub_write;
	php_output_activate();
	adopt_server_variables();
	SG(headers_sent) = SG(request_info).no_headers = false;
	sapi_module.ub_write = collect;
	/* A recorder that carves calls out of the request must see the output first. */
	asis_unwatch_output();
	if (asis_is_recording()) {
		asis_watch_output();
	}
	if (ZSTR_LEN(handler)) {
		zval name;
		ZVAL_STR(&name, handler);
		php_output_start_user(&name, 0, PHP_OUTPUT_HANDLER_STDFLAGS);
	} else if (buffer_bytes) {
		php_output_start_user(NULL, buffer_bytes > 1 ? buffer_bytes : 0, PHP_OUTPUT_HANDLER_STDFLAGS);
	}
	survive(run_script);
	survive(php_call_shutdown_functions);
	survive(call_destructors);
	survive(php_output_end_all);
	survive(save_session);
	SG(headers_sent) = true;
	sapi_module.ub_write = outer_write;
	output_globals = outer_output;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(serve_signature, 0, 3, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, script, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, sapi, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, outputBuffering, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, outputHandler, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, hasHandlersTaped, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, onlyDiagnostics, IS_ARRAY, 1)
ZEND_END_ARG_INFO()

/* Returns the exit status, the output, and each error's level and message. */
static ZEND_NAMED_FUNCTION(serve)
{
	zend_string *sapi, *handler = ZSTR_EMPTY_ALLOC();
	zend_long buffer_bytes;
	HashTable *diagnostics = NULL;
	ZEND_PARSE_PARAMETERS_START(3, 6)
		Z_PARAM_PATH_STR(script)
		Z_PARAM_STR(sapi)
		Z_PARAM_LONG(buffer_bytes)
		Z_PARAM_OPTIONAL
		Z_PARAM_STR(handler)
		Z_PARAM_BOOL(asis_has_handlers_taped)
		Z_PARAM_ARRAY_HT_OR_NULL(diagnostics)
	ZEND_PARSE_PARAMETERS_END();

	asis_enter_suite();
	zval *sapi_constant = zend_get_constant_str(ZEND_STRL("PHP_SAPI"));
	zval outer_sapi = *sapi_constant, error_handler = EG(user_error_handler), exception_handler = EG(user_exception_handler);
	int handled_errors = EG(user_error_handler_error_reporting), handlers = zend_stack_count(&EG(user_error_handlers));
	int exception_handlers = zend_stack_count(&EG(user_exception_handlers));
	HashTable *shutdown_functions = BG(user_shutdown_function_names);
	asis_fence_state outer_fence = asis_fence;
	zend_execute_data *outer_code = global_frame(execute_data);
	if (outer_code) {
		zend_detach_symbol_table(outer_code);
	}
	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		if (IS_OBJ_VALID(EG(objects_store).object_buckets[handle])) {
			GC_ADD_FLAGS(EG(objects_store).object_buckets[handle], IS_OBJ_DESTRUCTOR_CALLED);
		}
	}
	ZVAL_INTERNED_STR(sapi_constant, zend_new_interned_string(zend_string_copy(sapi)));
	ZVAL_UNDEF(&EG(user_error_handler));
	ZVAL_UNDEF(&EG(user_exception_handler));
	BG(user_shutdown_function_names) = NULL;
	asis_fence.level = ASIS_FENCE_REQUEST;
	asis_fence.may_unwind = true;
	EG(exit_status) = 0;
	array_init(&errors);

	asis_raise_only(diagnostics);
	asis_watch_compiling();
	run_request(buffer_bytes, handler);
	asis_raise_only(NULL);
	asis_has_handlers_taped = false;

	EG(current_execute_data) = execute_data;
	array_init(return_value);
	add_next_index_long(return_value, EG(exit_status));
	add_next_index_str(return_value, smart_str_extract(&body));
	add_next_index_zval(return_value, &errors);
	ZVAL_UNDEF(&errors);
	EG(exit_status) = 0;
	CG(unclean_shutdown) = false;
	asis_fence.level = outer_fence.level;
	asis_fence.may_unwind = outer_fence.may_unwind;
	BG(user_shutdown_function_names) = shutdown_functions;
	EG(user_error_handler) = error_handler;
	EG(user_error_handler_error_reporting) = handled_errors;
	EG(user_exception_handler) = exception_handler;
	EG(user_error_handlers).top = MIN(EG(user_error_handlers).top, handlers);
	EG(user_error_handlers_error_reporting).top = EG(user_error_handlers).top;
	EG(user_exception_handlers).top = MIN(EG(user_exception_handlers).top, exception_handlers);
	*sapi_constant = outer_sapi;
	if (outer_code) {
		zend_attach_symbol_table(outer_code);
	}
}

const zend_function_entry asis_serve_functions[] = {
	ASIS_FUNCTION(serve)
	ZEND_FE_END
};
