/* Comes between the engine and the program's error handler, for which the engine has no hook. It
 * adds no frame, since handlers count those of their backtrace. */
#include "internal.h"
#include "zend_observer.h"

#define UNHANDLED (E_ERROR | E_PARSE | E_CORE_ERROR | E_CORE_WARNING | E_COMPILE_ERROR | E_COMPILE_WARNING)

static void (*engine_execute)(zend_execute_data *frame);
static const zend_string *awaited_message;
static const void *awaited_handler;

bool asis_has_handlers_taped;

static bool is_handler(zend_execute_data *frame)
{
	return frame->func->common.function_name && ZEND_CALL_NUM_ARGS(frame) == 4
		&& Z_TYPE_P(asis_argument(frame, 1)) == IS_STRING && Z_STR_P(asis_argument(frame, 1)) == awaited_message;
}

/* A call is replayed without the handler that it found in place, and loading code is not its
 * behaviour. So its copy gets nothing of what such a handler reads, changes or asks. */
static void enter_foreign_handler(const zend_execute_data *frame)
{
	asis_capture *capture;
	for (uint32_t i = 0; asis_is_recording() && (capture = asis_open_capture(i)); i++) {
		asis_call *call = asis_scratch(capture);
		if (!call->options.foreign_handler && (call->error_handler == awaited_handler || asis_autoload_depth)) {
			call->options.foreign_handler = frame;
			asis_note_handler(capture, ASIS_HANDLER_PHASE_STARTS);
		}
	}
}

static void leave_foreign_handler(const zend_execute_data *frame)
{
	asis_capture *capture;
	for (uint32_t i = 0; asis_is_recording() && (capture = asis_open_capture(i)); i++) {
		asis_call *call = asis_scratch(capture);
		if (call->options.foreign_handler == frame) {
			call->options.foreign_handler = NULL;
			asis_note_handler(capture, ASIS_HANDLER_PHASE_FOREIGN_ENDS);
			asis_mention_anew();
		}
	}
}

/* To a request, the handler is behaviour even where an autoloader set it off. */
static void run_handler(zend_execute_data *frame)
{
	uint32_t autoloaders = asis_autoload_depth;
	enter_foreign_handler(frame);
	if (asis_has_handlers_taped || (asis_is_recording() && asis_request_capture())) {
		asis_autoload_depth = 0;
	}
	zend_try {
		zend_execute_ex(frame);
	} zend_catch {
		asis_autoload_depth = autoloaders;
		zend_bailout();
	} zend_end_try();
	asis_autoload_depth = autoloaders;
	leave_foreign_handler(frame);
}

static void on_execute(zend_execute_data *frame)
{
	zend_execute_ex = engine_execute;
	if (!is_handler(frame)) {
		return zend_execute_ex(frame);
	}
	if (asis_hooks.before_error_handler) {
		asis_hooks.before_error_handler(frame);
	}
	asis_interruption interruption;
	bool interrupts = asis_interrupt_exchange(&interruption, frame->prev_execute_data);
	run_handler(frame);
	if (interrupts) {
		asis_resume_exchange(&interruption);
	}
}

/* The handler is the next code to run, so the hook is there for that one call. */
static void on_error(int level, zend_string *file, uint32_t line, zend_string *message)
{
	bool is_handled = !Z_ISUNDEF(EG(user_error_handler)) && (EG(user_error_handler_error_reporting) & level)
		&& EG(error_handling) == EH_NORMAL && !(level & UNHANDLED);
	if (asis_divert_diagnostic(level, file, message, is_handled)) {
		return;
	}
	bool is_copied = asis_is_recording() && (asis_running_exchange || asis_open_capture(0) || (asis_autoload_depth && asis_request_capture()));
	if (is_handled && (is_copied || (asis_hooks.wants_error_handler && asis_hooks.wants_error_handler()) || asis_has_handlers_taped)) {
		awaited_message = message;
		awaited_handler = asis_error_handler();
		if (zend_execute_ex != on_execute) {
			engine_execute = zend_execute_ex;
			zend_execute_ex = on_execute;
		}
	}
}

void asis_error_handlers_startup(void)
{
	zend_observer_error_register(on_error);
}

/* A handler that is itself a built-in leaves the hook waiting. */
void asis_error_handlers_end_request(void)
{
	if (zend_execute_ex == on_execute) {
		zend_execute_ex = engine_execute;
	}
}
