/* Tapes the saving of a session that the program has left open. PHP does that as it shuts the
 * session's extension down, which is after ours, and it may run the program's handler. */
#include "internal.h"

static zend_module_entry *module;
static zend_result (*shut_down)(SHUTDOWN_FUNC_ARGS);
static zend_function *write_close;
static zif_handler get_status;

/* PHP_SESSION_ACTIVE. The extension's header is there only if PHP was built with it. */
#define ACTIVE 2

static bool is_active(void)
{
	zend_execute_data frame = {.func = write_close};
	zval status;
	ZVAL_NULL(&status);
	get_status(&frame, &status);
	return Z_TYPE(status) == IS_LONG && Z_LVAL(status) == ACTIVE;
}

/* On the tape it is the call that the program could have made itself. */
static zend_result on_shutdown(SHUTDOWN_FUNC_ARGS)
{
	zend_execute_data frame = {.func = write_close};
	asis_outside_call call = {.capture = NULL};
	if (asis_is_taping() && asis_request_capture() && is_active()) {
		call = asis_wrapped_call(asis_wrapper_of(write_close), &frame);
		asis_open_exchange(&call);
	}
	zend_result result = shut_down(SHUTDOWN_FUNC_ARGS_PASSTHRU);
	zval saved;
	ZVAL_TRUE(&saved);
	asis_close_exchange(&call, &saved);
	asis_request_ended();
	return result;
}

/* Before the built-ins are wrapped. */
void asis_session_startup(void)
{
	const zend_internal_function *status = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("session_status"));
	write_close = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("session_write_close"));
	/* Either may have been disabled. */
	module = status && write_close && !asis_hooks.call_builtin ? status->module : NULL;
	if (module) {
		get_status = status->handler;
		shut_down = module->request_shutdown_func;
		module->request_shutdown_func = on_shutdown;
	}
}

/* Whether a request's copy is ended here, rather than by our own extension. */
bool asis_awaits_session(void)
{
	return module != NULL;
}
