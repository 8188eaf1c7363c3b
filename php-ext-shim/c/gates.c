/* Gives each built-in that is not pure a handler of ours, by the table in builtins/. The handler
 * tapes the call while recording, and answers or stops it in replay. An observer could not: it
 * cannot skip a call. */
#include "asis.h"
#include "zend_extensions.h"

typedef struct {
	zif_handler handler;
	const asis_rule *rules;
	asis_bytes domain;
	bool tells_paths;
	bool starts_program;
	size_t length;
	char name[];
} gate;

/* The slot of a built-in that holds its gate. Subclasses and closures copy it with the handler. */
static int gate_slot;
static bool gates_are_essential;
static zend_result (*next_post_startup)(void);

/* For what is not a function. Returns whether it is dealt with; if not, the real thing is next. */
bool asis_intercept(asis_outside *call, zval *result)
{
	if (asis_is_taping()) {
		asis_open_exchange(call);
	}
	if (asis_fence_level_for(EG(current_execute_data)) < ASIS_FENCE_CALL) {
		return false;
	}
	if (asis_answer(call, result)) {
		return true;
	}
	if (call->rule->leave != ASIS_LEAVE_ALWAYS) {
		asis_fence_stop(call->name, asis_c_string("not on the tape"));
	}
	return call->rule->leave != ASIS_LEAVE_ALWAYS;
}

static void run(const gate *gate, const asis_rule *rule, INTERNAL_FUNCTION_PARAMETERS)
{
	if (rule->leave != ASIS_LEAVE_ALWAYS) {
		asis_pass_todays_paths(execute_data);
		asis_note_read(execute_data);
	}
	if (gate->starts_program && asis_fence_level_for(execute_data) == ASIS_FENCE_OPEN) {
		asis_start_program(gate->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else {
		gate->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	if (gate->tells_paths) {
		asis_tell_as_recorded(return_value);
	}
}

static void pass(const gate *gate, asis_fence_level level, bool is_taping, INTERNAL_FUNCTION_PARAMETERS)
{
	const asis_rule *rule = gate->rules;
	while (rule->condition != ASIS_IF_ALWAYS && !asis_condition_holds(rule, execute_data)) {
		rule++;
	}
	zend_object *receiver = Z_TYPE(EX(This)) == IS_OBJECT ? Z_OBJ(EX(This)) : NULL;
	asis_outside call = {.name = {gate->name, gate->length}, .kind = rule->kind, .rule = rule, .receiver = receiver, .frame = execute_data};
	if (is_taping) {
		asis_open_exchange(&call);
	}
	if (level < ASIS_FENCE_CALL || rule->kind == ASIS_UNTAPED || !asis_answer(&call, return_value)) {
		if (asis_fence_permits(rule, level)) {
			run(gate, rule, INTERNAL_FUNCTION_PARAM_PASSTHRU);
		} else {
			asis_fence_stop(call.name, gate->domain);
		}
	} else if (level == ASIS_FENCE_REQUEST && asis_is(call.name, "header_register_callback")) {
		/* PHP calls it by itself, as the response starts. */
		gate->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	asis_close_exchange(&call, return_value);
	asis_note_bindings(&call);
}

static ZEND_NAMED_FUNCTION(at_gate)
{
	const gate *gate = EX(func)->internal_function.reserved[gate_slot];
	asis_fence_level level = asis_fence_level_for(execute_data);
	bool is_taping = asis_is_taping();
	if (level == ASIS_FENCE_OPEN && !is_taping) {
		const asis_rule *usual = gate->rules;
		while (usual->condition != ASIS_IF_ALWAYS) {
			usual++;
		}
		run(gate, usual, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else {
		pass(gate, level, is_taping, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	if (Z_TYPE_P(return_value) == IS_OBJECT) {
		asis_hook_object(Z_OBJ_P(return_value));
	}
}

static bool needs_gate(const asis_rule *rule)
{
	return rule->condition != ASIS_IF_ALWAYS || rule->kind != ASIS_UNTAPED || (rule->attributes & ASIS_READS_DEFAULT_LOCALE)
		|| (gates_are_essential && rule->leave != ASIS_LEAVE_ALWAYS);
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
		asis_name name;
		name.length = 0;
		asis_append_function(&name, function);
		gate found = {.handler = builtin->handler, .length = name.length};
		found.rules = asis_builtin_rules((asis_bytes){name.text, name.length}, &found.domain);
		if (!found.rules) {
			return false;
		}
		found.tells_paths = gates_are_essential && asis_tells_paths((asis_bytes){name.text, name.length});
		found.starts_program = gates_are_essential && asis_starts_program((asis_bytes){name.text, name.length});
		if (found.tells_paths || needs_gate(found.rules)) {
			gate *kept = memcpy(pemalloc(sizeof found + name.length + 1, true), &found, sizeof found);
			memcpy(kept->name, name.text, name.length);
			kept->name[name.length] = '\0';
			builtin->reserved[gate_slot] = kept;
			builtin->handler = at_gate;
			/* Opcache would make the call while compiling, as of php_sapi_name(), and the tape would lack it. */
			builtin->fn_flags &= ~ZEND_ACC_COMPILE_TIME_EVAL;
		}
	} ZEND_HASH_FOREACH_END();
	return true;
}

/* Every extension has registered its functions by now. */
static zend_result after_startup(void)
{
	asis_ambient_startup();
	bool is_whole = gate_slot >= 0 && add_gates(CG(function_table));
	zend_class_entry *class;
	ZEND_HASH_FOREACH_PTR(CG(class_table), class) {
		is_whole = is_whole && add_gates(&class->function_table) && asis_hook_class(class);
	} ZEND_HASH_FOREACH_END();
	if (!is_whole && gates_are_essential) {
		zend_error(E_CORE_WARNING, "asis cannot put up its fence, so it will not replay");
		return FAILURE;
	}
	return next_post_startup ? next_post_startup() : SUCCESS;
}

void asis_gates_startup(bool are_essential)
{
	gates_are_essential = are_essential;
	gate_slot = zend_get_resource_handle("asis");
	next_post_startup = zend_post_startup_cb;
	zend_post_startup_cb = after_startup;
}
