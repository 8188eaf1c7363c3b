/* The fence around replayed code. Every built-in that is not harmless gets a handler that stops
 * it, by the table in builtins/. An observer could not: it cannot skip a call. */
#include "asis.h"
#include "zend_exceptions.h"
#include "zend_extensions.h"

asis_fence_state asis_fence;

typedef struct {
	zif_handler handler;
	const asis_rule *rules;
	asis_bytes domain;
} gate;

/* The slot of a built-in that holds its gate. Subclasses and closures copy it with the handler. */
static int gate_slot;
static zend_result (*next_post_startup)(void);
static void (*engine_error)(int level, zend_string *file, const uint32_t line, zend_string *message);

/* Whether the code was called by the guarded test's own method, other than through an assertion. */
static bool is_called_by_test(const zend_execute_data *call)
{
	const zend_class_entry *test = asis_fence.test;
	for (const zend_execute_data *caller = call->prev_execute_data; caller; call = caller, caller = caller->prev_execute_data) {
		if (caller->func && caller->func->common.scope == test) {
			const zend_class_entry *callee = call->func ? call->func->common.scope : NULL;
			return !callee || !instanceof_function(test, callee);
		}
	}
	return false;
}

static asis_fence_level level_for(const zend_execute_data *call)
{
	asis_fence_level level = asis_fence.level;
	if (level == ASIS_FENCE_OPEN && asis_fence.test && call && is_called_by_test(call)) {
		level = ASIS_FENCE_CALL;
	}
	return level == ASIS_FENCE_CALL && asis_autoload_depth ? ASIS_FENCE_LOADING : level;
}

static bool may_run(const asis_rule *rule, zend_execute_data *call, asis_fence_level level)
{
	for (;; rule++) {
		bool permits = rule->leave == ASIS_LEAVE_ALWAYS
			|| (rule->leave == ASIS_LEAVE_WHILE_LOADING && level == ASIS_FENCE_LOADING);
		if (rule->condition == ASIS_IF_ALWAYS || asis_condition_holds(rule, call)) {
			return permits;
		}
	}
}

static void stop(const gate *gate, const zend_function *function)
{
	asis_name name = {.length = 0};
	asis_append_function(&name, function);
	asis_append(&name, asis_c_string(" ("));
	asis_append(&name, gate->domain);
	asis_append(&name, asis_c_string(")"));
	if (!asis_fence.stopped.length) {
		asis_fence.stopped = name;
	}
	if (asis_fence.may_unwind && !EG(exception)) {
		zend_throw_unwind_exit();
	} else {
		zend_throw_error(NULL, "asis stopped an outside call: %.*s", (int) name.length, name.text);
	}
}

static ZEND_NAMED_FUNCTION(at_gate)
{
	const gate *gate = EX(func)->internal_function.reserved[gate_slot];
	asis_fence_level level = level_for(execute_data);
	if (level == ASIS_FENCE_OPEN || may_run(gate->rules, execute_data, level)) {
		gate->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else {
		stop(gate, EX(func));
	}
}

static bool add_gates(HashTable *functions)
{
	zend_function *function;
	ZEND_HASH_FOREACH_PTR(functions, function) {
		zend_internal_function *builtin = &function->internal_function;
		if (function->type != ZEND_INTERNAL_FUNCTION || !builtin->handler || builtin->handler == at_gate
				|| !strncmp(ZSTR_VAL(builtin->function_name), ZEND_STRL("Asis\\Engine\\"))) {
			continue;
		}
		asis_name name = {.length = 0};
		asis_append_function(&name, function);
		gate found = {.handler = builtin->handler};
		found.rules = asis_builtin_rules((asis_bytes){name.text, name.length}, &found.domain);
		if (!found.rules) {
			return false;
		}
		if (found.rules->condition != ASIS_IF_ALWAYS || found.rules->leave != ASIS_LEAVE_ALWAYS) {
			builtin->reserved[gate_slot] = memcpy(pemalloc(sizeof found, true), &found, sizeof found);
			builtin->handler = at_gate;
		}
	} ZEND_HASH_FOREACH_END();
	return true;
}

/* PHP itself would append to whatever file the fenced code named in `error_log`. */
static void on_error(int level, zend_string *file, const uint32_t line, zend_string *message)
{
	if (level_for(EG(current_execute_data)) != ASIS_FENCE_OPEN) {
		PG(log_errors) = false;
	}
	engine_error(level, file, line, message);
}

/* Every extension has registered its functions by now. */
static zend_result after_startup(void)
{
	bool is_whole = gate_slot >= 0 && add_gates(CG(function_table));
	zend_class_entry *class;
	ZEND_HASH_FOREACH_PTR(CG(class_table), class) {
		is_whole = is_whole && add_gates(&class->function_table);
	} ZEND_HASH_FOREACH_END();
	if (!is_whole) {
		zend_error(E_CORE_WARNING, "asis cannot put up its fence, so it will not replay");
		return FAILURE;
	}
	engine_error = zend_error_cb;
	zend_error_cb = on_error;
	return next_post_startup ? next_post_startup() : SUCCESS;
}

void asis_fence_startup(void)
{
	gate_slot = zend_get_resource_handle("asis");
	next_post_startup = zend_post_startup_cb;
	zend_post_startup_cb = after_startup;
}

void asis_fence_shutdown(void)
{
	if (zend_error_cb == on_error) {
		zend_error_cb = engine_error;
	}
}
