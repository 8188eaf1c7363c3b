/* The base of the other folders: PHP's headers, small helpers, and what names and opcodes tell. */
#ifndef ASIS_BASE_H
#define ASIS_BASE_H

#include "php.h"
#include "../core.h"

#if PHP_VERSION_ID < 80200 || PHP_VERSION_ID >= 80600
#error "asis supports PHP 8.2 to 8.5"
#endif
#ifdef ZTS
#error "asis does not support thread-safe (ZTS) builds of PHP"
#endif

#ifndef ASIS_VERSION
#define ASIS_VERSION "unknown"
#endif

_Static_assert(sizeof(asis_variable) == 24, "must match Variable");
_Static_assert(sizeof(asis_identity) == 24, "must match Identity");
_Static_assert(sizeof(asis_parameter) == 24, "must match Parameter");
_Static_assert(sizeof(asis_function) == 56, "must match Function");
_Static_assert(sizeof(asis_traits) == 6, "must match Traits");
_Static_assert(sizeof(asis_invocation) == 24, "must match Invocation");
_Static_assert(sizeof(asis_status) == 16, "must match Status");
_Static_assert(sizeof(asis_rule) == 8, "must match Rule");

#define ASIS_ADDRESS(pointer) ((uint64_t) (uintptr_t) (pointer))

static inline asis_bytes asis_string(const zend_string *text)
{
	return (asis_bytes){ZSTR_VAL(text), ZSTR_LEN(text)};
}

static inline asis_bytes asis_c_string(const char *text)
{
	return (asis_bytes){text, strlen(text)};
}

static inline bool asis_is(asis_bytes text, const char *other)
{
	return text.length == strlen(other) && !memcmp(text.start, other, text.length);
}

/* For names, which are shorter than the table that `memmem` sets up. */
static inline bool asis_contains(asis_bytes text, const char *part)
{
	for (size_t at = 0; at + strlen(part) <= text.length; at++) {
		if (!memcmp(text.start + at, part, strlen(part))) {
			return true;
		}
	}
	return false;
}

/* The innermost frame of PHP code from `frame` outwards, or NULL. */
static inline zend_execute_data *asis_user_frame(zend_execute_data *frame)
{
	while (frame && !(frame->func && ZEND_USER_CODE(frame->func->type))) {
		frame = frame->prev_execute_data;
	}
	return frame;
}

static inline uint64_t asis_mix(uint64_t hash, uint64_t word)
{
	return ((hash << 7 | hash >> 57) ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

/* Whether a frame's opline lies in its own code. It does not while an exception unwinds, and
 * under JIT it may be stale. */
static inline bool asis_has_opline(const zend_execute_data *frame)
{
	return frame->func && ZEND_USER_CODE(frame->func->type)
		&& frame->opline >= frame->func->op_array.opcodes
		&& frame->opline < frame->func->op_array.opcodes + frame->func->op_array.last;
}

/* Whether an opcode can have a handler of ours. The others are the engine's own devices. */
static inline bool asis_is_watchable(int opcode)
{
	return opcode != ZEND_USER_OPCODE && opcode != ZEND_HANDLE_EXCEPTION && opcode != ZEND_CALL_TRAMPOLINE
		&& opcode != ZEND_OP_DATA && zend_get_opcode_name(opcode);
}

/* After `case`, the opcodes that name a static property. */
#define ASIS_ANY_STATIC_PROP \
	ZEND_FETCH_STATIC_PROP_R: case ZEND_FETCH_STATIC_PROP_W: case ZEND_FETCH_STATIC_PROP_RW: \
	case ZEND_FETCH_STATIC_PROP_IS: case ZEND_FETCH_STATIC_PROP_FUNC_ARG: case ZEND_FETCH_STATIC_PROP_UNSET: \
	case ZEND_ASSIGN_STATIC_PROP: case ZEND_ASSIGN_STATIC_PROP_OP: case ZEND_ASSIGN_STATIC_PROP_REF: \
	case ZEND_PRE_INC_STATIC_PROP: case ZEND_PRE_DEC_STATIC_PROP: case ZEND_POST_INC_STATIC_PROP: \
	case ZEND_POST_DEC_STATIC_PROP: case ZEND_ISSET_ISEMPTY_STATIC_PROP

/* A name under construction, off PHP's heap. One that does not fit is cut. */
typedef struct {
	char text[1024];
	size_t length;
} asis_name;

static inline zend_class_entry *asis_built_in_class(const zend_class_entry *class)
{
	while (class && class->type != ZEND_INTERNAL_CLASS) {
		class = class->parent;
	}
	return (zend_class_entry *) class;
}

static inline zval *asis_argument(zend_execute_data *frame, uint32_t position)
{
	const zend_op_array *function = &frame->func->op_array;
	uint32_t surplus = position < function->num_args ? 0 : function->last_var + function->T - function->num_args;
	return ZEND_CALL_VAR_NUM(frame, position + surplus);
}

/* call_sites.c */
const zend_op *asis_start_of_call(const zend_execute_data *frame);
uint32_t asis_named_arguments(const zend_execute_data *frame, uint64_t *named);
bool asis_arguments_are_intact(zend_execute_data *frame);

/* names.c */
void asis_append(asis_name *name, asis_bytes part);
void asis_append_function(asis_name *name, const zend_function *function);
void asis_name_closures_of(const zend_op_array *owner);
asis_bytes asis_closure_name(const zend_op_array *closure);
void asis_forget_names(void);
asis_bytes asis_class_name(const zend_class_entry *class);

#endif
