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

static void run(const asis_wrapper *wrapper, const asis_rule *rule, asis_fence_level level, INTERNAL_FUNCTION_PARAMETERS)
{
	if ((wrapper->replay_flags & MEETS_STAND_INS) && asis_stop_for_stand_in(execute_data, (asis_bytes){wrapper->name, wrapper->length})) {
		return;
	}
	if (rule->permission != ASIS_PERMISSION_ALWAYS) {
		asis_pass_todays_paths(execute_data, level != ASIS_FENCE_OPEN);
		asis_note_read(execute_data);
	}
	if ((wrapper->replay_flags & STARTS_PROGRAM) && level == ASIS_FENCE_OPEN) {
		asis_start_program(wrapper->handler, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else {
		wrapper->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	if (wrapper->replay_flags & TELLS_PATHS) {
		asis_tell_as_recorded(return_value);
	}
}

/* Making a cache takes harmless calls that no tape holds. Each fails the replay, and yet runs, so that
 * the cache is there when the replay is repeated. */
static bool serves_making(const asis_outside_call *call, asis_file_use use)
{
	bool is_harmless = asis_fence_permits(call->rule, ASIS_FENCE_LOADING) || asis_has(call, ASIS_ATTRIBUTE_READS_FILE);
	bool may_change = asis_is(call->name, "tempnam") || asis_is(call->name, "mkdir") || (use.owner == ASIS_OWNER_WORLD && asis_overlay.is_making);
	return (asis_overlay.has_met_cache || asis_overlay.is_making) && (is_harmless || may_change);
}

/* For a call that the tape has not answered. */
static void run_or_stop(const asis_wrapper *wrapper, const asis_outside_call *call, asis_file_use use, INTERNAL_FUNCTION_PARAMETERS)
{
	asis_fence_level level = asis_fence_level_for(execute_data);
	bool is_permitted = asis_fence_permits(call->rule, level) || asis_needs_no_tape(use);
	if (!is_permitted && !serves_making(call, use)) {
		return asis_fence_stop(call->name, wrapper->domain);
	}
	/* Only code may be written anew each time. Anything else that is would be behaviour. */
	bool changes_cache = use.changes && use.owner == ASIS_OWNER_CACHE;
	if (!asis_overlay.is_making && (!is_permitted || (changes_cache && !use.is_of_code && level >= ASIS_FENCE_CALL))) {
		asis_note_departure();
		asis_fence_note(call->name, wrapper->domain);
	}
	/* The folders around a cache need not be there. */
	if (!is_permitted && asis_is(call->name, "mkdir") && use.owner != ASIS_OWNER_WORLD) {
		RETURN_TRUE;
	}
	if (!is_permitted && asis_is(call->name, "tempnam") && ZEND_NUM_ARGS()) {
		zval_ptr_dtor(ZEND_CALL_ARG(execute_data, 1));
		ZVAL_STR(ZEND_CALL_ARG(execute_data, 1), asis_temporary_folder());
	}
	if (changes_cache) {
		++*asis_overlay.changes;
	}
	run(wrapper, call->rule, level, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (use.owner == ASIS_OWNER_PROJECT && level >= ASIS_FENCE_CALL && asis_has(call, ASIS_ATTRIBUTE_TELLS_AGE)) {
		asis_hide_age(return_value);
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
		return run(wrapper, usual_rule(wrapper), level, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	asis_outside_call call = asis_wrapped_call(wrapper, execute_data);
	if (is_taping) {
		asis_open_exchange(&call);
	}
	asis_file_use use = level == ASIS_FENCE_OPEN ? (asis_file_use){0} : asis_file_use_of(&call);
	/* A stream that was really opened is on no tape. */
	bool is_asked = level >= ASIS_FENCE_CALL && call.rule->kind != ASIS_UNTAPED && !(use.is_on_handle && asis_needs_no_tape(use));
	if (!is_asked || !asis_answer(&call, asis_needs_no_tape(use), return_value)) {
		run_or_stop(wrapper, &call, use, INTERNAL_FUNCTION_PARAM_PASSTHRU);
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
	if (asis_fence_level_for(EG(current_execute_data)) < ASIS_FENCE_CALL || asis_needs_no_tape(asis_file_use_of(call))) {
		return false;
	}
	if (asis_answer(call, false, result)) {
		return true;
	}
	if (call->rule->permission != ASIS_PERMISSION_ALWAYS) {
		asis_fence_stop(call->name, asis_c_string("not on the tape"));
	}
	return call->rule->permission != ASIS_PERMISSION_ALWAYS;
}
