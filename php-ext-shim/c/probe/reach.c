/* What `check` learns from a replay, at close to full speed: which functions were entered, and in
 * a few chosen files, which lines ran and which branches did not. It covers the loading of code
 * too. The points are reported as coverage.c's are, with these marks in the place of a branch. */
#include "internal.h"
#include "zend_observer.h"
#include "zend_vm.h"

/* The low bits of a mark. The rest tells the opcodes of a line apart. */
enum { MARK_RAN = 1, MARK_ENTERED = 2, MARK_WAY = 3 };

static bool is_on;
static HashTable chosen_files;
static user_opcode_handler_t usual_handlers[256];

static void mark(const zend_op_array *code, uint32_t line, uint32_t mark)
{
	asis_cover(zend_string_hash_val(code->filename), asis_string(code->filename), line, mark);
}

static void mark_op(const zend_op_array *code, const zend_op *op, uint32_t kind)
{
	mark(code, op->lineno, (uint32_t) (asis_mix(code->line_start, op - code->opcodes) >> 34) << 2 | kind);
}

static void mark_ways(const zend_op_array *code, const zend_op *op)
{
	/* A comparison that is fused with its jump skips the jump's own opcode. */
	op += (op->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ)) != 0;
	zval *offset;
	switch (op->opcode) {
		case ZEND_JMPZ: case ZEND_JMPNZ: case ZEND_JMPZ_EX: case ZEND_JMPNZ_EX: case ZEND_JMP_SET: case ZEND_COALESCE:
			mark_op(code, op + 1, MARK_WAY);
			mark_op(code, OP_JMP_ADDR(op, op->op2), MARK_WAY);
			break;
		case ZEND_MATCH:
			ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(RT_CONSTANT(op, op->op2)), offset) {
				mark_op(code, ZEND_OFFSET_TO_OPLINE(op, Z_LVAL_P(offset)), MARK_WAY);
			} ZEND_HASH_FOREACH_END();
			if (ZEND_OFFSET_TO_OPLINE(op, op->extended_value)->opcode != ZEND_MATCH_ERROR) {
				mark_op(code, ZEND_OFFSET_TO_OPLINE(op, op->extended_value), MARK_WAY);
			}
	}
}

static int on_opcode(zend_execute_data *frame)
{
	if (asis_has_opline(frame) && zend_hash_exists(&chosen_files, frame->func->op_array.filename)) {
		mark_op(&frame->func->op_array, frame->opline, MARK_RAN);
		mark_ways(&frame->func->op_array, frame->opline);
	}
	user_opcode_handler_t usual = usual_handlers[frame->opline->opcode];
	return usual ? usual(frame) : ZEND_USER_OPCODE_DISPATCH;
}

static void set_handlers(bool watches)
{
	for (int opcode = 0; opcode <= ZEND_VM_LAST_OPCODE; opcode++) {
		if (asis_is_watchable(opcode)) {
			zend_set_user_opcode_handler(opcode, watches ? on_opcode : usual_handlers[opcode]);
		}
	}
}

/* All code is compiled with the handler. This gives a function its full speed back. */
static void unwatch(zend_op_array *code)
{
	/* Under opcache, an earlier fork has mostly done it. */
	zend_op watched = {.opcode = ZEND_NOP};
	zend_vm_set_opcode_handler(&watched);
	if (code->opcodes[0].handler != watched.handler) {
		return;
	}
	set_handlers(false);
	for (uint32_t i = 0; i < code->last; i++) {
		zend_vm_set_opcode_handler(&code->opcodes[i]);
	}
	set_handlers(true);
}

/* The engine asks once for each function in each process. */
static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
	if (is_on && ZEND_USER_CODE(frame->func->type)) {
		zend_op_array *code = &frame->func->op_array;
		if (code->function_name) {
			mark(code, code->line_start, MARK_ENTERED);
		}
		if (zend_hash_num_elements(&chosen_files) && !zend_hash_exists(&chosen_files, code->filename)) {
			unwatch(code);
		}
	}
	return (zend_observer_fcall_handlers){NULL, NULL};
}

void asis_reach_startup(void)
{
	zend_observer_fcall_register(on_first_call);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(reach_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, files, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* To be called once, before the code is loaded. The chosen files are the array's keys. */
static ZEND_NAMED_FUNCTION(reach)
{
	HashTable *files;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_ARRAY_HT(files)
	ZEND_PARSE_PARAMETERS_END();
	is_on = true;
	zend_hash_init(&chosen_files, 0, NULL, ZVAL_PTR_DTOR, false);
	zend_hash_copy(&chosen_files, files, zval_add_ref);
	for (int opcode = 0; opcode <= ZEND_VM_LAST_OPCODE; opcode++) {
		usual_handlers[opcode] = zend_get_user_opcode_handler(opcode);
	}
	set_handlers(zend_hash_num_elements(files) > 0);
}

const zend_function_entry asis_reach_functions[] = {
	ASIS_FUNCTION(reach)
	ZEND_FE_END
};
