/* Puts a call to the outside to the tape, which replay/php/Tape/ holds, and acts out its answer. */
#include "asis.h"
#include "zend_exceptions.h"

static zval listener;

static void put_arguments(const asis_outside *call, zval *arguments)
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

static void listen_to(const asis_outside *call, zval *arguments, zval *answer)
{
	zval question[4];
	ZVAL_STRINGL(&question[0], call->name.start, call->name.length);
	ZVAL_LONG(&question[1], call->kind);
	ZVAL_NULL(&question[2]);
	if (call->receiver) {
		ZVAL_OBJ(&question[2], call->receiver);
	}
	ZVAL_COPY_VALUE(&question[3], arguments);
	asis_backstage = true;
	call_user_function(NULL, NULL, &listener, answer, 4, question);
	asis_backstage = false;
	zval_ptr_dtor(&question[0]);
}

static zval *part(const zval *answer, const char *name, uint8_t type)
{
	zval *value = zend_hash_str_find_deref(Z_ARRVAL_P(answer), name, strlen(name));
	return value && (!type || Z_TYPE_P(value) == type) ? value : NULL;
}

static void act_out(const zval *answer, zval *result)
{
	zval *value, *warning;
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

static bool ask_listener(asis_outside *call, zval *arguments, zval *result)
{
	zval answer, ignored, *callback;
	for (;;) {
		listen_to(call, arguments, &answer);
		if (Z_TYPE(answer) != IS_ARRAY || !(callback = part(&answer, "callback", IS_OBJECT))) {
			break;
		}
		call_user_function(NULL, NULL, callback, &ignored, 0, NULL);
		zval_ptr_dtor(&ignored);
		zval_ptr_dtor(&answer);
		if (EG(exception)) {
			return true;
		}
	}
	call->is_answered = Z_TYPE(answer) == IS_ARRAY;
	if (call->is_answered) {
		asis_note_answer();
		act_out(&answer, result);
	}
	zval_ptr_dtor(&answer);
	return call->is_answered || EG(exception);
}

/* Returns false if the tape has no answer. */
bool asis_answer(asis_outside *call, zval *result)
{
	const zend_execute_data *caller = asis_user_frame(EG(current_execute_data));
	if (!caller) {
		/* A built-in that is itself a shutdown function is not taped. */
		return call->kind == ASIS_EFFECT;
	}
	/* A constant that a file defines as it loads belongs to the code. */
	if (Z_ISUNDEF(listener) || (!caller->func->common.function_name && asis_is(call->name, "define"))) {
		return false;
	}
	zval arguments;
	put_arguments(call, &arguments);
	bool is_answered = ask_listener(call, &arguments, result);
	zval_ptr_dtor(&arguments);
	return is_answered;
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
	asis_outside call = {.name = asis_string(name), .kind = receiver ? ASIS_COLLABORATOR : ASIS_READ, .receiver = receiver};
	if (Z_ISUNDEF(listener) || asis_backstage || !ask_listener(&call, arguments, return_value)) {
		asis_fence_stop(call.name, asis_c_string(receiver ? "a double" : "http"));
	}
}

const zend_function_entry asis_answer_functions[] = {
	ASIS_FUNCTION(answer_with)
	ASIS_FUNCTION(ask)
	ZEND_FE_END
};
