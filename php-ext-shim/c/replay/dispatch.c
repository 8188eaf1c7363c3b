/* Decides what becomes of a call to the outside in replay: the tape answers it, it runs, or it is stopped. */
#include "internal.h"

/* The bits of a wrapper's `replay_flags`. */
enum { TELLS_PATHS = 1, STARTS_PROGRAM = 2, MEETS_STAND_INS = 4 };

bool asis_claim_builtin(asis_wrapper *wrapper, const zend_function *function, asis_bytes name)
{
	wrapper->replay_flags = (asis_tells_paths(name) ? TELLS_PATHS : 0) | (asis_starts_program(name) ? STARTS_PROGRAM : 0)
		| (asis_may_meet_stand_in(function) ? MEETS_STAND_INS : 0);
	return (wrapper->replay_flags & (TELLS_PATHS | MEETS_STAND_INS)) || wrapper->rules->permission != ASIS_PERMISSION_ALWAYS;
}

static void run(const asis_wrapper *wrapper, const asis_rule *rule, INTERNAL_FUNCTION_PARAMETERS)
{
	if ((wrapper->replay_flags & MEETS_STAND_INS) && asis_stop_for_stand_in(execute_data, (asis_bytes){wrapper->name, wrapper->length})) {
		return;
	}
	if (rule->permission != ASIS_PERMISSION_ALWAYS) {
		asis_pass_todays_paths(execute_data);
		asis_note_read(execute_data);
	}
	if ((wrapper->replay_flags & STARTS_PROGRAM) && asis_fence_level_for(execute_data) == ASIS_FENCE_OPEN) {
		asis_start_program(wrapper->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else {
		wrapper->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	if (wrapper->replay_flags & TELLS_PATHS) {
		asis_tell_as_recorded(return_value);
	}
}

static const asis_rule *usual_rule(const asis_wrapper *wrapper)
{
	const asis_rule *rule = wrapper->rules;
	while (rule->condition != ASIS_CONDITION_ALWAYS) {
		rule++;
	}
	return rule;
}

/* The call is taped too while calls are being carved out of a request. */
void asis_replay_builtin(const asis_wrapper *wrapper, INTERNAL_FUNCTION_PARAMETERS)
{
	asis_fence_level level = asis_fence_level_for(execute_data);
	bool is_taping = asis_is_taping();
	if (level == ASIS_FENCE_OPEN && !is_taping) {
		return run(wrapper, usual_rule(wrapper), INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	asis_outside_call call = asis_wrapped_call(wrapper, execute_data);
	if (is_taping) {
		asis_open_exchange(&call);
	}
	if (level < ASIS_FENCE_CALL || call.rule->kind == ASIS_UNTAPED || !asis_answer(&call, return_value)) {
		if (asis_fence_permits(call.rule, level)) {
			run(wrapper, call.rule, INTERNAL_FUNCTION_PARAM_PASSTHRU);
		} else {
			asis_fence_stop(call.name, wrapper->domain);
		}
	} else if (level == ASIS_FENCE_REQUEST && asis_is(call.name, "header_register_callback")) {
		/* PHP calls it by itself, as the response starts. */
		wrapper->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	asis_close_exchange(&call, return_value);
	asis_note_bindings(&call);
}

/* For a property or a step of a built-in's object. Returns whether it is dealt with. */
bool asis_replay_member(asis_outside_call *call, zval *result)
{
	if (asis_fence_level_for(EG(current_execute_data)) < ASIS_FENCE_CALL) {
		return false;
	}
	if (asis_answer(call, result)) {
		return true;
	}
	if (call->rule->permission != ASIS_PERMISSION_ALWAYS) {
		asis_fence_stop(call->name, asis_c_string("not on the tape"));
	}
	return call->rule->permission != ASIS_PERMISSION_ALWAYS;
}
