/* What only the opcodes can tell about a call's arguments. */
#include "base.h"

static bool starts_call(uint8_t opcode)
{
	switch (opcode) {
		case ZEND_INIT_FCALL:
		case ZEND_INIT_FCALL_BY_NAME:
		case ZEND_INIT_NS_FCALL_BY_NAME:
		case ZEND_INIT_DYNAMIC_CALL:
		case ZEND_INIT_USER_CALL:
		case ZEND_INIT_METHOD_CALL:
		case ZEND_INIT_STATIC_METHOD_CALL:
#if PHP_VERSION_ID >= 80400
		case ZEND_INIT_PARENT_PROPERTY_HOOK_CALL:
#endif
		case ZEND_NEW:
			return true;
	}
	return false;
}

static bool ends_call(uint8_t opcode)
{
	return opcode == ZEND_DO_FCALL || opcode == ZEND_DO_ICALL || opcode == ZEND_DO_UCALL
		|| opcode == ZEND_DO_FCALL_BY_NAME || opcode == ZEND_CALLABLE_CONVERT;
}

static bool sends_one_argument(uint8_t opcode)
{
	return opcode == ZEND_SEND_VAL || opcode == ZEND_SEND_VAL_EX || opcode == ZEND_SEND_VAR
		|| opcode == ZEND_SEND_VAR_EX || opcode == ZEND_SEND_FUNC_ARG || opcode == ZEND_SEND_REF
		|| opcode == ZEND_SEND_VAR_NO_REF || opcode == ZEND_SEND_VAR_NO_REF_EX;
}

/* The last opcode before the call's own, if the caller passed arguments by name. */
static const zend_op *named_call_site(const zend_execute_data *frame)
{
	const zend_execute_data *caller = frame->prev_execute_data;
	const zend_function *function = frame->func;
	const zend_class_entry *scope = function->common.scope;
	if (!caller || !asis_has_opline(caller) || !ends_call(caller->opline->opcode)
			|| (function->common.fn_flags & ZEND_ACC_GENERATOR)
			|| (scope && (function == scope->__call || function == scope->__callstatic))) {
		return NULL;
	}
	const zend_op *op = caller->opline - 1;
	op -= op->opcode == ZEND_EXT_FCALL_BEGIN;
	return op->opcode == ZEND_CHECK_UNDEF_ARGS ? op : NULL;
}

/* The opcode with which the caller began this call, unless the engine or a built-in made it. */
const zend_op *asis_start_of_call(const zend_execute_data *frame)
{
	const zend_execute_data *caller = frame->prev_execute_data;
	if (!caller || !asis_has_opline(caller) || !ends_call(caller->opline->opcode) || (ZEND_CALL_INFO(frame) & ZEND_CALL_TOP)) {
		return NULL;
	}
	uint32_t depth = 0;
	for (const zend_op *op = caller->opline - 1; op >= caller->func->op_array.opcodes; op--) {
		if (ends_call(op->opcode)) {
			depth++;
		} else if (starts_call(op->opcode) && depth-- == 0) {
			return op;
		}
	}
	return NULL;
}

/* Returns how many arguments were passed by position, and sets a bit for each later one that was
 * passed by name. The engine has filled those between with their defaults. */
uint32_t asis_named_arguments(const zend_execute_data *frame, uint64_t *named)
{
	const zend_op_array *function = &frame->func->op_array;
	uint32_t count = ZEND_CALL_NUM_ARGS(frame), positional = 0, depth = 0;
	const zend_op *op = named_call_site(frame);
	if (!op || count == 0 || count > MIN(function->num_args, 64)) {
		return count;
	}
	for (; op >= frame->prev_execute_data->func->op_array.opcodes; op--) {
		if (ends_call(op->opcode)) {
			depth++;
		} else if (starts_call(op->opcode) && depth-- == 0) {
			break;
		} else if (depth == 0 && (op->opcode == ZEND_SEND_UNPACK || op->opcode == ZEND_SEND_ARRAY)) {
			return count;
		} else if (depth == 0 && sends_one_argument(op->opcode) && op->op2_type != IS_CONST) {
			positional = MAX(positional, op->op2.num);
		} else if (depth == 0 && sends_one_argument(op->opcode)) {
			for (uint32_t i = 0; i < count; i++) {
				*named |= (uint64_t) zend_string_equals(function->arg_info[i].name, Z_STR_P(RT_CONSTANT(op, op->op2))) << i;
			}
		}
	}
	return *named >> (count - 1) ? positional : count;
}

static bool writes_first_operand(uint8_t opcode)
{
	switch (opcode) {
		case ZEND_ASSIGN:
		case ZEND_ASSIGN_OP:
		case ZEND_ASSIGN_DIM:
		case ZEND_ASSIGN_DIM_OP:
		case ZEND_PRE_INC:
		case ZEND_PRE_DEC:
		case ZEND_POST_INC:
		case ZEND_POST_DEC:
		case ZEND_FETCH_DIM_W:
		case ZEND_FETCH_DIM_RW:
		case ZEND_FETCH_DIM_UNSET:
		case ZEND_FETCH_LIST_W:
		case ZEND_UNSET_CV:
		case ZEND_UNSET_DIM:
			return true;
	}
	return false;
}

/* Whether, at the end of a call, its parameters must still hold what was passed. */
bool asis_arguments_are_intact(zend_execute_data *frame)
{
	const zend_op_array *function = &frame->func->op_array;
	uint32_t count = ZEND_CALL_NUM_ARGS(frame);
	uint32_t end = EX_NUM_TO_VAR(MIN(count, function->num_args));
	if (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE) {
		return false;
	}
	for (uint32_t i = 0; i < count; i++) {
		if (Z_ISREF_P(asis_argument(frame, i)) || Z_ISUNDEF_P(asis_argument(frame, i))) {
			return false;
		}
	}
	for (const zend_op *op = function->opcodes; op < function->opcodes + function->last; op++) {
		bool receives = op->opcode == ZEND_RECV || op->opcode == ZEND_RECV_INIT;
		if ((op->op1_type == IS_CV && op->op1.var < end && writes_first_operand(op->opcode))
				|| (op->op2_type == IS_CV && op->op2.var < end && op->opcode == ZEND_FE_FETCH_R)
				|| (op->result_type == IS_CV && op->result.var < end && !receives)) {
			return false;
		}
	}
	return true;
}
