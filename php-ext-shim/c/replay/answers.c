/* Puts a call to the outside to the tape, which replay/suite/php/Tape/ holds, and acts out its answer. */
#include "internal.h"
#include "zend_exceptions.h"

static zval listener;

static void put_arguments(const asis_outside_call *call, zval *arguments)
{
	array_init(arguments);
	for (uint32_t i = 1; call->frame && i <= ZEND_CALL_NUM_ARGS(call->frame); i++) {
		Z_TRY_ADDREF_P(ZEND_CALL_ARG(call->frame, i));
		add_next_index_zval(arguments, ZEND_CALL_ARG(call->frame, i));
	}
	zend_reference *bound;
	for (uint32_t i = 0; (bound = asis_binding(call, i)); i++) {
		GC_ADDREF(bound);
		add_next_index_reference(arguments, bound);
	}
}

static void call_support_code(zval *closure, uint32_t count, zval *arguments, zval *answer)
{
	asis_in_support_code = true;
	call_user_function(NULL, NULL, closure, answer, count, arguments);
	asis_in_support_code = false;
}

static void listen_to(const asis_outside_call *call, bool is_optional, zval *arguments, zval *answer)
{
	zval question[7];
	ZVAL_STRINGL(&question[0], call->name.start, call->name.length);
	/* A built-in that is itself a shutdown function is on the tape only if it called the code back. */
	ZVAL_LONG(&question[1], asis_user_frame(EG(current_execute_data)) ? call->kind : ASIS_UNTAPED);
	ZVAL_NULL(&question[2]);
	if (call->receiver) {
		ZVAL_OBJ(&question[2], call->receiver);
	}
	ZVAL_COPY_VALUE(&question[3], arguments);
	asis_get_hidden_inputs(call, &question[4]);
	ZVAL_BOOL(&question[5], call->rule && asis_fence_permits(call->rule, asis_fence_level_for(EG(current_execute_data))));
	ZVAL_BOOL(&question[6], is_optional);
	call_support_code(&listener, 7, question, answer);
	zval_ptr_dtor(&question[0]);
	zval_ptr_dtor(&question[4]);
}

static zval *part(const zval *answer, const char *name, uint8_t type)
{
	zval *value = zend_hash_str_find_deref(Z_ARRVAL_P(answer), name, strlen(name));
	return value && (!type || Z_TYPE_P(value) == type) ? value : NULL;
}

static void act_out(asis_outside_call *call, const zval *answer, zval *result)
{
	zval *value, *warning;
	call->second = 0;
	if ((value = part(answer, "hidden", IS_ARRAY))) {
		asis_act_out_hidden_results(call, Z_ARRVAL_P(value));
	}
	/* Within an output handler, PHP 8.5 objects even to an empty write. */
	if ((value = part(answer, "prints", IS_STRING)) && Z_STRLEN_P(value)) {
		php_output_write(Z_STRVAL_P(value), Z_STRLEN_P(value));
	}
	if ((value = part(answer, "http_response_header", IS_ARRAY))) {
		Z_TRY_ADDREF_P(value);
		if (zend_set_local_var_str(ZEND_STRL("http_response_header"), value, false) != SUCCESS) {
			Z_TRY_DELREF_P(value);
		}
	}
	if ((value = part(answer, "warnings", IS_ARRAY))) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), warning) {
			const zval *level = Z_TYPE_P(warning) == IS_ARRAY ? part(warning, "level", IS_LONG) : NULL;
			const zval *message = level ? part(warning, "message", IS_STRING) : NULL;
			if (message && !EG(exception)) {
				asis_acted_out = Z_STR_P(message);
				zend_error_zstr((int) Z_LVAL_P(level) & ~E_FATAL_ERRORS, Z_STR_P(message));
				asis_acted_out = NULL;
			}
		} ZEND_HASH_FOREACH_END();
	}
	if ((value = part(answer, "throws", IS_OBJECT))) {
		Z_ADDREF_P(value);
		asis_acted_out = Z_OBJ_P(value);
		zend_throw_exception_object(value);
		asis_acted_out = NULL;
	} else if ((value = part(answer, "gives", 0))) {
		ZVAL_COPY(result, value);
	}
}

/* Makes the call that `answer` asks for, as the built-in did. Its `then` gets the result and the
 * exception, and gives the next answer. */
static void call_back(zval *answer)
{
	zval ending[2], next;
	zend_fcall_info call = {.size = sizeof call, .retval = &ending[0], .named_params = Z_ARRVAL_P(part(answer, "arguments", IS_ARRAY))};
	ZVAL_COPY_VALUE(&call.function_name, part(answer, "callback", IS_OBJECT));
	zend_call_function(&call, NULL);
	ZVAL_NULL(&ending[1]);
	ZVAL_NULL(&next);
	if (Z_ISUNDEF(ending[0])) {
		ZVAL_NULL(&ending[0]);
	}
	if (EG(exception) && instanceof_function(EG(exception)->ce, zend_ce_throwable)) {
		ZVAL_OBJ_COPY(&ending[1], EG(exception));
		zend_clear_exception();
	}
	if (!EG(exception)) {
		call_support_code(part(answer, "then", IS_OBJECT), 2, ending, &next);
	}
	zval_ptr_dtor(&ending[0]);
	zval_ptr_dtor(&ending[1]);
	zval_ptr_dtor(answer);
	ZVAL_COPY_VALUE(answer, &next);
}

static bool ask_listener(asis_outside_call *call, bool is_optional, zval *arguments, zval *result)
{
	zval answer;
	listen_to(call, is_optional, arguments, &answer);
	while (Z_TYPE(answer) == IS_ARRAY && part(&answer, "callback", IS_OBJECT)) {
		call_back(&answer);
	}
	call->is_answered = Z_TYPE(answer) == IS_ARRAY;
	if (call->is_answered) {
		asis_note_answer();
		act_out(call, &answer, result);
	}
	zval_ptr_dtor(&answer);
	return call->is_answered || EG(exception);
}

/* Returns false if the tape has no answer, which for an optional call is no departure. */
bool asis_answer(asis_outside_call *call, bool is_optional, zval *result)
{
	if (asis_fence.level == ASIS_FENCE_REQUEST && asis_has(call, ASIS_ATTRIBUTE_OUTLASTS_CALL)) {
		return false;
	}
	const zend_execute_data *caller = asis_user_frame(EG(current_execute_data));
	/* A constant that a file defines as it loads belongs to the code. */
	bool is_asked = caller ? caller->func->common.function_name || !asis_is(call->name, "define") : call->kind == ASIS_EXCHANGE_KIND_EFFECT;
	if (Z_ISUNDEF(listener) || !is_asked) {
		return !caller && is_asked;
	}
	zval arguments;
	put_arguments(call, &arguments);
	bool is_answered = ask_listener(call, is_optional, &arguments, result);
	zval_ptr_dtor(&arguments);
	return is_answered || !caller;
}

void asis_answers_end_request(void)
{
	ZVAL_UNDEF(&listener);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(answer_with_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, listener, IS_OBJECT, 1)
ZEND_END_ARG_INFO()

/* Sets the closure that answers for the outside; null ends that. */
static ZEND_NAMED_FUNCTION(answer_with)
{
	zend_object *closure;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_OBJ_OR_NULL(closure)
	ZEND_PARSE_PARAMETERS_END();
	zval_ptr_dtor(&listener);
	ZVAL_UNDEF(&listener);
	if (closure) {
		ZVAL_OBJ_COPY(&listener, closure);
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(ask_signature, 0, 3, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, receiver, IS_OBJECT, 1)
	ZEND_ARG_TYPE_INFO(0, arguments, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* An outside call that no built-in makes: of a double, or of a function that only a server has. */
static ZEND_NAMED_FUNCTION(ask)
{
	zend_string *name;
	zend_object *receiver;
	zval *arguments;
	ZEND_PARSE_PARAMETERS_START(3, 3)
		Z_PARAM_STR(name)
		Z_PARAM_OBJ_OR_NULL(receiver)
		Z_PARAM_ARRAY(arguments)
	ZEND_PARSE_PARAMETERS_END();
	asis_outside_call call = {.name = asis_string(name), .kind = receiver ? ASIS_EXCHANGE_KIND_COLLABORATOR : ASIS_EXCHANGE_KIND_READ, .receiver = receiver};
	if (Z_ISUNDEF(listener) || asis_in_support_code || !ask_listener(&call, false, arguments, return_value)) {
		asis_fence_stop(call.name, asis_c_string(receiver ? "a double" : "http"));
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(has_attribute_signature, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, builtin, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, attribute, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Whether the table of built-ins says this of a function or method. */
static ZEND_NAMED_FUNCTION(has_attribute)
{
	zend_string *name, *word;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_STR(name)
		Z_PARAM_STR(word)
	ZEND_PARSE_PARAMETERS_END();
	uint32_t attribute = asis_attribute_bit(asis_string(word));
	if (!attribute) {
		zend_argument_value_error(2, "is no attribute of the table");
		RETURN_THROWS();
	}
	asis_bytes domain;
	const asis_rule *rule = asis_builtin_rules(asis_string(name), &domain);
	RETURN_BOOL(rule && (rule->attributes & attribute));
}

const zend_function_entry asis_answer_functions[] = {
	ASIS_FUNCTION(has_attribute)
	ASIS_FUNCTION(answer_with)
	ASIS_FUNCTION(ask)
	ZEND_FE_END
};
