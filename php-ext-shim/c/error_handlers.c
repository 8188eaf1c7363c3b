/* Comes between the engine and the program's error handler, for which the engine has no hook. It
 * adds no frame, since handlers count those of their backtrace. */
#include "asis.h"
#include "zend_observer.h"

#define UNHANDLED (E_ERROR | E_PARSE | E_CORE_ERROR | E_CORE_WARNING | E_COMPILE_ERROR | E_COMPILE_WARNING)

static void (*engine_execute)(zend_execute_data *frame);
static const zend_string *awaited_message;

static bool is_handler(zend_execute_data *frame)
{
	return frame->func->common.function_name && ZEND_CALL_NUM_ARGS(frame) == 4
		&& Z_TYPE_P(asis_argument(frame, 1)) == IS_STRING && Z_STR_P(asis_argument(frame, 1)) == awaited_message;
}

static void on_execute(zend_execute_data *frame)
{
	zend_execute_ex = engine_execute;
	if (!is_handler(frame)) {
		return zend_execute_ex(frame);
	}
	asis_tell_as_recorded(asis_argument(frame, 1));
	asis_tell_as_recorded(asis_argument(frame, 2));
	asis_interruption interruption;
	bool interrupts = asis_interrupt_exchange(&interruption, frame->prev_execute_data);
	zend_execute_ex(frame);
	if (interrupts) {
		asis_resume_exchange(&interruption);
	}
}

/* The handler is the next code to run, so the hook is there for that one call. */
static void on_error(int level, zend_string *file, uint32_t line, zend_string *message)
{
	bool is_handled = !Z_ISUNDEF(EG(user_error_handler)) && (EG(user_error_handler_error_reporting) & level)
		&& EG(error_handling) == EH_NORMAL && !(level & UNHANDLED);
	if (is_handled && (asis_is_relocated() || (asis_running_exchange && asis_is_recording()))) {
		awaited_message = message;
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
