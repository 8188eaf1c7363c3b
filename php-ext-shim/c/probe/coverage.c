/* What `generate` learns from replaying a call: the lines and branches that it ran, and the state
 * outside its arguments that it changed. */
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
	if (!code->function_name && asis_fence.level == ASIS_FENCE_CALL) {
		return ZEND_USER_OPCODE_DISPATCH;
	}
	uint64_t file_key = zend_string_hash_val(code->filename);
	if (last_branch >= code->opcodes && last_branch < code->opcodes + code->last) {
		uint32_t edge = asis_mix(last_branch - code->opcodes, op - code->opcodes) >> 40 | 1;
		asis_cover(file_key, asis_string(code->filename), last_branch->lineno, edge);
		asis_survey_branch(ASIS_ADDRESS(frame), edge);
	}
	if (op - 1 != last_op || op == code->opcodes || op[-1].lineno != op->lineno) {
		asis_cover(file_key, asis_string(code->filename), op->lineno, 0);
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
	wrote_static_property = false;
	last_op = last_branch = NULL;
}

static zend_long digest(zval *value)
{
	asis_capture *capture = asis_digest_start();
	ZVAL_DEINDIRECT(value);
	ZVAL_DEREF(value);
	asis_put_value(capture, value);
	asis_put_nodes(capture);
	return (zend_long) asis_digest_end(capture);
}

/* One whose first value is a constant expression is left out: evaluating it is no change. */
static void add_variable(void *variables, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable)
{
	zend_long now = Z_TYPE_P(initial) == IS_CONSTANT_AST ? 0 : digest(value);
	if (now && now != digest(initial)) {
		size_t length = owner->length;
		asis_append(owner, asis_c_string(!length ? "$" : is_variable ? "() static $" : "::$"));
		asis_append(owner, asis_string(name));
		add_assoc_long_ex(variables, owner->text, owner->length, now);
		owner->length = length;
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(state_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* A digest of each global, static property and static variable that is not at its first value. */
static ZEND_NAMED_FUNCTION(state)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_name nobody = {.length = 0};
	zend_string *name;
	zval *value;
	array_init(return_value);
	ZEND_HASH_FOREACH_STR_KEY_VAL(&EG(symbol_table), name, value) {
		if (name) {
			add_variable(return_value, &nobody, name, value, &EG(uninitialized_zval), false);
		}
	} ZEND_HASH_FOREACH_END();
	asis_each_static(add_variable, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(imprint_signature, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, objects, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* By their keys, the bits of the objects that are all in their declared properties; and a list of
 * the values that those bits point at. While the list lives, a write to any of them moves it. */
static ZEND_NAMED_FUNCTION(imprint)
{
	HashTable *objects;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_ARRAY_HT(objects)
	ZEND_PARSE_PARAMETERS_END();
	zval imprints, held, *value;
	zend_ulong id;
	array_init(&imprints);
	array_init(&held);
	ZEND_HASH_FOREACH_NUM_KEY_VAL(objects, id, value) {
		zend_object *object = Z_TYPE_P(value) == IS_OBJECT ? Z_OBJ_P(value) : NULL;
		if (!object || object->handlers != &std_object_handlers || object->properties) {
			continue;
		}
		zend_string *bits = zend_string_alloc(object->ce->default_properties_count * sizeof(uint64_t[2]), false);
		for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
			zval *property = &object->properties_table[slot];
			((uint64_t *) ZSTR_VAL(bits))[2 * slot] = Z_TYPE_P(property);
			((uint64_t *) ZSTR_VAL(bits))[2 * slot + 1] = Z_TYPE_P(property) > IS_TRUE ? Z_LVAL_P(property) : 0;
			if (Z_REFCOUNTED_P(property)) {
				Z_ADDREF_P(property);
				add_next_index_zval(&held, property);
			}
		}
		ZSTR_VAL(bits)[ZSTR_LEN(bits)] = 0;
		add_index_str(&imprints, id, bits);
	} ZEND_HASH_FOREACH_END();
	RETURN_ARR(zend_new_pair(&imprints, &held));
}

const zend_function_entry asis_coverage_functions[] = {
	ASIS_FUNCTION(imprint)
	ASIS_FUNCTION(watch)
	ASIS_FUNCTION(coverage)
	ASIS_FUNCTION(state)
	ZEND_FE_END
};
