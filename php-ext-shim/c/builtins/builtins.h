/* What recording and replay both need to know about a call of a built-in. */
#ifndef ASIS_BUILTINS_H
#define ASIS_BUILTINS_H

#include "../values/values.h"

/* One call to the outside: of a built-in, or a property or a step of a built-in's object. */
typedef struct {
	/* A NUL follows it. */
	asis_bytes name;
	uint8_t kind;
	/* NULL for a double. */
	const asis_rule *rule;
	zend_object *receiver;
	/* Holds the arguments, if there are any. */
	zend_execute_data *frame;
	/* The rest is for taping. */
	asis_capture *capture;
	uint32_t floor;
	/* So many of the copy's nodes went into the call. */
	uint32_t given_nodes;
	bool is_answered;
	const zval *result;
	/* The clock as the call began, or as the tape says that it was. */
	zend_long second;
	/* Digests of the memory streams that it was given. */
	uint64_t contents, positions;
} asis_outside_call;

static inline bool asis_has(const asis_outside_call *call, uint32_t attributes)
{
	return call->rule && (call->rule->attributes & attributes);
}

/* The receiver of a method, or the first argument of a function if that is an object. */
static inline zend_object *asis_subject(const asis_outside_call *call)
{
	const zval *first = call->frame && ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : NULL;
	return call->receiver ?: first && Z_TYPE_P(first) == IS_OBJECT ? Z_OBJ_P(first) : NULL;
}

/* bindings.c */
void asis_note_bindings(const asis_outside_call *call);
zend_reference *asis_binding(const asis_outside_call *call, uint32_t nth);
zend_object *asis_target(const asis_outside_call *call);
void asis_forget_bindings(void);

/* conditions.c */
bool asis_condition_holds(const asis_rule *rule, zend_execute_data *call);

/* hidden.c */
void asis_put_hidden_inputs(asis_capture *capture, asis_outside_call *call);
void asis_get_hidden_inputs(const asis_outside_call *call, zval *inputs);
void asis_put_hidden_results(asis_capture *capture, const asis_outside_call *call);
void asis_act_out_hidden_results(asis_outside_call *call, HashTable *results);

/* lacked.c */
bool asis_put_lacked(asis_capture *capture, const asis_outside_call *call);
void asis_put_lacked_by_wrapper(asis_capture *capture, const zend_object *object);

#endif
