/* What `generate` learns from replaying a call: the lines and branches that it ran. */
#include "internal.h"
#include "SAPI.h"

/* The branch that ran last, if the opcode before this one was a branch. */
static const zend_op *last_branch;
static const zend_op *last_op;
static bool wrote_static_property;

static bool is_branch(const zend_op *op)
{
	switch (op->opcode) {
		case ZEND_JMPZ:
		case ZEND_JMPNZ:
		case ZEND_JMPZ_EX:
		case ZEND_JMPNZ_EX:
		case ZEND_JMP_SET:
		case ZEND_JMP_NULL:
		case ZEND_COALESCE:
		case ZEND_FE_RESET_R:
		case ZEND_FE_RESET_RW:
		case ZEND_FE_FETCH_R:
		case ZEND_FE_FETCH_RW:
		case ZEND_SWITCH_LONG:
		case ZEND_SWITCH_STRING:
		case ZEND_MATCH:
		case ZEND_CATCH:
			return true;
	}
	/* A comparison that is fused with its jump skips the jump's own opcode. */
	return op->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ);
}

static bool writes_static_property(uint8_t opcode)
{
	switch (opcode) {
		case ZEND_ASSIGN_STATIC_PROP:
		case ZEND_ASSIGN_STATIC_PROP_OP:
		case ZEND_ASSIGN_STATIC_PROP_REF:
		case ZEND_PRE_INC_STATIC_PROP:
		case ZEND_PRE_DEC_STATIC_PROP:
		case ZEND_POST_INC_STATIC_PROP:
		case ZEND_POST_DEC_STATIC_PROP:
		case ZEND_FETCH_STATIC_PROP_W:
		case ZEND_FETCH_STATIC_PROP_RW:
		case ZEND_FETCH_STATIC_PROP_UNSET:
			return true;
	}
	return false;
}

/* Most points have been told a moment ago. These are salted with the number of the report that they are in. */
static uint64_t told[1 << 12], report_number;

static zend_always_inline void cover(const zend_op_array *code, uint32_t line, uint32_t edge)
{
	uint64_t file_key = zend_string_hash_val(code->filename);
	uint64_t key = asis_mix(file_key + report_number, (uint64_t) line << 32 | edge);
	if (told[key >> 52] != key) {
		told[key >> 52] = key;
		asis_cover(file_key, asis_string(code->filename), line, edge);
	}
}

static int on_opcode(zend_execute_data *frame)
{
	const zend_op_array *code = &frame->func->op_array;
	const zend_op *op = frame->opline;
	asis_forget_constant(frame);
	asis_note_whole_use(frame);
	if (asis_fence.level < ASIS_FENCE_CALL || asis_autoload_depth || asis_in_support_code || !asis_has_opline(frame)) {
		return ZEND_USER_OPCODE_DISPATCH;
	}
	asis_opcodes_run++;
	if (asis_wants_names) {
		asis_touch_operands(frame);
	}
	/* A file that a call loads runs for that call alone. */
	if (asis_is_planning || (!code->function_name && asis_fence.level == ASIS_FENCE_CALL)) {
		return ZEND_USER_OPCODE_DISPATCH;
	}
	if (last_branch >= code->opcodes && last_branch < code->opcodes + code->last) {
		uint32_t edge = asis_mix(last_branch - code->opcodes, op - code->opcodes) >> 40 | 1;
		cover(code, last_branch->lineno, edge);
		asis_survey_branch(ASIS_ADDRESS(frame), edge);
	}
	if (op - 1 != last_op || op == code->opcodes || op[-1].lineno != op->lineno) {
		cover(code, op->lineno, 0);
	}
	last_op = op;
	last_branch = is_branch(op) ? op : NULL;
	wrote_static_property |= writes_static_property(op->opcode);
	return ZEND_USER_OPCODE_DISPATCH;
}

/* The worker's standard output carries its answers, so the code's own output must not reach it. */
static size_t discard_output(const char *text, size_t length)
{
	return length;
}

void asis_coverage_startup(void)
{
	sapi_module.ub_write = discard_output;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(watch_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

/* Watches the code that is compiled from now on. What came before keeps its full speed. */
static ZEND_NAMED_FUNCTION(watch)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_watch_compiling();
	/* A branch goes by its opcodes' places, which must not depend on the functions that were loaded earlier. */
	CG(compiler_options) |= ZEND_COMPILE_IGNORE_USER_FUNCTIONS;
	for (int opcode = 0; opcode <= ZEND_VM_LAST_OPCODE; opcode++) {
		if (asis_is_watchable(opcode)) {
			zend_set_user_opcode_handler(opcode, on_opcode);
		}
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(coverage_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* What ran since this was last asked, whether that wrote to a static property, and the keys and
 * names that it used. */
static ZEND_NAMED_FUNCTION(coverage)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_bytes report = asis_take_coverage();
	array_init(return_value);
	add_next_index_stringl(return_value, report.length ? report.start : "", report.length);
	add_next_index_bool(return_value, wrote_static_property);
	asis_touch_class_needs();
	asis_bytes names = asis_take_names();
	add_next_index_stringl(return_value, names.length ? names.start : "", names.length);
	report_number += UINT64_C(0x9e3779b97f4a7c15);
	wrote_static_property = false;
	last_op = last_branch = NULL;
}

const zend_function_entry asis_coverage_functions[] = {
	ASIS_FUNCTION(watch)
	ASIS_FUNCTION(coverage)
	ZEND_FE_END
};
