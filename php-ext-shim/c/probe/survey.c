/* Lets `generate` carve calls out of a replayed request: it surveys them, learns the names that
 * the chosen ones use, and then records those. */
#include "internal.h"
#include "zend_observer.h"

bool asis_wants_names = true, asis_is_planning;
uint64_t asis_opcodes_run;
static bool is_surveying, names_throughout;

static void on_begin(zend_execute_data *frame)
{
	if (!asis_in_support_code) {
		asis_name name;
		name.length = 0;
		asis_append_function(&name, frame->func);
		asis_wants_names |= asis_survey_enter((asis_bytes){name.text, name.length}, ASIS_ADDRESS(frame), asis_shape(frame), asis_opcodes_run);
	}
}

static void on_end(zend_execute_data *frame, zval *result)
{
	if (!asis_in_support_code) {
		if (asis_survey_wants(ASIS_ADDRESS(frame))) {
			asis_touch_result(result ?: &EG(uninitialized_zval));
			asis_touch_class_needs();
		}
		asis_wants_names = asis_survey_leave(ASIS_ADDRESS(frame), asis_opcodes_run) || names_throughout;
	}
}

static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
	uint32_t flags = frame->func->common.fn_flags;
	bool is_public = frame->func->type == ZEND_USER_FUNCTION && frame->func->common.function_name
		&& !(flags & (ZEND_ACC_GENERATOR | ZEND_ACC_PRIVATE | ZEND_ACC_PROTECTED))
		&& (!(flags & ZEND_ACC_CLOSURE) || (flags & ZEND_ACC_FAKE_CLOSURE));
	return is_surveying && is_public && !asis_in_support_code
		? (zend_observer_fcall_handlers){on_begin, on_end}
		: (zend_observer_fcall_handlers){NULL, NULL};
}

void asis_survey_startup(void)
{
	zend_observer_fcall_register(on_first_call);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(survey_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, wanted, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, keepsNames, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

/* Surveys the functions that have not been called yet. src/probe/survey.rs has the formats. */
static ZEND_NAMED_FUNCTION(survey)
{
	zend_string *wanted;
	names_throughout = false;
	ZEND_PARSE_PARAMETERS_START(1, 2)
		Z_PARAM_STR(wanted)
		Z_PARAM_OPTIONAL
		Z_PARAM_BOOL(names_throughout)
	ZEND_PARSE_PARAMETERS_END();
	asis_start_survey(asis_string(wanted));
	is_surveying = true;
	asis_wants_names = names_throughout;
	asis_is_planning = ZSTR_LEN(wanted);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(surveyed_signature, 0, 0, IS_STRING, 0)
ZEND_END_ARG_INFO()

static ZEND_NAMED_FUNCTION(surveyed)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_bytes report = asis_take_survey();
	RETURN_STRINGL(report.length ? report.start : "", report.length);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(record_into_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, session, IS_STRING, 1)
ZEND_END_ARG_INFO()

/* Has a session count the calls of the functions that have not been called yet, and copy none. Null ends that. */
static ZEND_NAMED_FUNCTION(record_into)
{
	zend_string *session;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_PATH_STR_OR_NULL(session)
	ZEND_PARSE_PARAMETERS_END();
	if (session) {
		asis_observer_start_request(ZSTR_VAL(session));
		asis_set_plan((asis_bytes){NULL, 0}, false, 0);
	} else {
		asis_secrets_end_request();
		asis_observer_end_request();
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(carve_signature, 0, 3, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, plan, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, isWhole, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, outer, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* Has that session copy the calls of the plan, counted from here on. */
static ZEND_NAMED_FUNCTION(carve)
{
	zend_string *plan;
	bool is_whole;
	zend_long outer;
	ZEND_PARSE_PARAMETERS_START(3, 3)
		Z_PARAM_STR(plan)
		Z_PARAM_BOOL(is_whole)
		Z_PARAM_LONG(outer)
	ZEND_PARSE_PARAMETERS_END();
	asis_set_plan(asis_string(plan), is_whole, (uint32_t) outer);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(conceal_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, secret, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Tells the session of a secret that the code has brought along. */
static ZEND_NAMED_FUNCTION(conceal)
{
	zend_string *secret;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_STR(secret)
	ZEND_PARSE_PARAMETERS_END();
	asis_tell_entry(ASIS_HOLDER_SENSITIVE_PARAMETER, asis_c_string("secret"), asis_string(secret));
}

const zend_function_entry asis_survey_functions[] = {
	ASIS_FUNCTION(survey)
	ASIS_FUNCTION(surveyed)
	ASIS_FUNCTION(record_into)
	ASIS_FUNCTION(carve)
	ASIS_FUNCTION(conceal)
	ZEND_FE_END
};
