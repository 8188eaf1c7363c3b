/* Follows a running program and copies its calls. A live server runs only this folder and those that it includes. */
#ifndef ASIS_RECORD_H
#define ASIS_RECORD_H

#include "../builtins/builtins.h"
#include "../state/state.h"

/* What is kept of a built-in whose handler is ours. */
typedef struct {
	/* The real one. */
	zif_handler handler;
	const asis_rule *rules;
	asis_bytes domain;
	/* For whoever claims the built-in. */
	uint8_t replay_flags;
	size_t length;
	char name[];
} asis_wrapper;

/* Where replay steps in. On a live server all of these are NULL. */
typedef struct {
	/* Whether the support code is loading or running the project's code. */
	bool (*is_replaying)(void);
	/* Whether it is running a call or a request, whose outside calls are on a tape. */
	bool (*has_tape)(void);
	/* Returns whether the built-in needs a wrapper even if it is never taped. */
	bool (*claim_builtin)(asis_wrapper *wrapper, const zend_function *function, asis_bytes name);
	/* Takes each call of a wrapped built-in. */
	void (*call_builtin)(const asis_wrapper *wrapper, INTERNAL_FUNCTION_PARAMETERS);
	/* Returns whether it has dealt with a property or a step of a built-in's object. */
	bool (*answer)(asis_outside_call *call, zval *result);
	/* Gives an iterator over a built-in's object, or NULL to use the real one. */
	zend_object_iterator *(*iterate)(zval *object);
	void (*before_autoload)(void), (*after_autoload)(void);
	/* Returns whether the program's error handler is passed over for a warning of the compiler. */
	bool (*divert_diagnostic)(const zend_string *file, const zend_string *message);
	/* Whether `before_error_handler` must see the next call of the program's error handler. */
	bool (*wants_error_handler)(void);
	void (*before_error_handler)(zend_execute_data *handler);
} asis_replay_hooks;

/* What an iterator's `valid` returns: `int` or `zend_result`, by version. */
typedef __typeof__(((zend_object_iterator_funcs *) NULL)->valid(NULL)) asis_validity;

/* attach.c */
void asis_attach_startup(void);
void asis_attach_shutdown(void);

/* diagnostics.c */
zend_string *asis_describe_diagnostic(const zend_string *file, const zend_string *message, bool is_handled, bool is_persistent);
void asis_forget_diagnostics(void);

/* drivers.c */
void asis_hook_drivers(void);

/* effects.c */
void asis_watch_output(void);
void asis_unwatch_output(void);
void asis_effects_startup(void);

/* error_handlers.c */
/* Whether the request being served has what its error handler did within an autoloader on its tape. */
extern bool asis_has_handlers_taped;
void asis_error_handlers_startup(void);
void asis_error_handlers_end_request(void);

/* generators.c */
bool asis_generator_is_starting(const zend_execute_data *frame);

/* handles.c */
void asis_hook_object(zend_object *object);
bool asis_intercept(asis_outside_call *call, zval *result);
asis_outside_call asis_step_of(const zval *object, asis_name *name);

/* loading.c */
extern uint32_t asis_autoload_depth;
void asis_watch_autoloading(void);
void asis_watch_compiling(void);
void asis_unwatch_loading(void);

/* observer.c */
/* Set while the support code answers for the outside. Nothing that it does is the program's. */
extern bool asis_in_support_code;
extern asis_replay_hooks asis_hooks;
bool asis_is_recording(void);
void asis_observer_startup(void);
void asis_observer_start_request(const char *session);
void asis_observer_end_request(void);

/* request.c */
void asis_request_ended(void);

/* secrets.c */
void asis_secrets_end_request(void);

/* session.c */
bool asis_awaits_session(void);

/* shapes.c */
uint64_t asis_shape(zend_execute_data *frame);

/* tape.c */
bool asis_is_taping(void);
void asis_open_exchange(asis_outside_call *call);
void asis_close_exchange(asis_outside_call *call, zval *result);

/* wrappers.c */
asis_outside_call asis_wrapped_call(const asis_wrapper *wrapper, zend_execute_data *frame);
void asis_wrappers_startup(void);

#endif
