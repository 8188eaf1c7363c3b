/* Reads a function's opcodes for the state variables that it mentions, since the engine gives no event for
 * a global, a static or a constant. */
#include "internal.h"

static zend_string *literal(const zend_op *op, uint8_t type, znode_op node)
{
	const zval *value = type == IS_CONST ? RT_CONSTANT(op, node) : NULL;
	return value && Z_TYPE_P(value) == IS_STRING ? Z_STR_P(value) : NULL;
}

static void copy_member(uint8_t kind, asis_name *owner, const zend_string *name)
{
	size_t length = owner->length;
	asis_append(owner, asis_c_string("::$"));
	asis_append(owner, asis_string(name));
	asis_copy_variable(kind, (asis_bytes){owner->text, owner->length});
	owner->length = length;
}

/* A NULL `name` stands for any. With `only_own`, inherited properties are left to their class. */
static void copy_properties(zend_class_entry *class, const zend_string *name, bool only_own)
{
	zend_string *key;
	const zend_property_info *property;
	ZEND_HASH_FOREACH_STR_KEY_PTR(&class->properties_info, key, property) {
		if ((property->flags & ZEND_ACC_STATIC) && (!name || zend_string_equals(key, name))
				&& (!only_own || property->ce == class) && !(property->ce->ce_flags & ZEND_ACC_ANON_CLASS)) {
			asis_name owner;
			owner.length = 0;
			asis_append(&owner, asis_string(property->ce->name));
			copy_member(ASIS_VARIABLE_KIND_PROPERTY, &owner, key);
		}
	} ZEND_HASH_FOREACH_END();
}

static void copy_static_property(zend_execute_data *frame, const zend_op *op)
{
	const zend_string *name = literal(op, op->op1_type, op->op1);
	zend_class_entry *class = NULL, *scope = frame->func->common.scope;
	uint32_t fetch = op->op2.num & ZEND_FETCH_CLASS_MASK;
	if (op->op2_type == IS_CONST) {
		class = zend_hash_find_ptr(EG(class_table), Z_STR_P(RT_CONSTANT(op, op->op2) + 1));
		if (!class && name) {
			asis_name owner;
			owner.length = 0;
			asis_append(&owner, asis_string(literal(op, IS_CONST, op->op2)));
			copy_member(ASIS_VARIABLE_KIND_PROPERTY, &owner, name);
		}
	} else if (op->op2_type == IS_UNUSED && scope) {
		class = fetch == ZEND_FETCH_CLASS_SELF ? scope
			: fetch == ZEND_FETCH_CLASS_PARENT ? scope->parent : zend_get_called_scope(frame);
	} else if (name) {
		zend_class_entry *any;
		ZEND_HASH_FOREACH_PTR(EG(class_table), any) {
			if (any->type == ZEND_USER_CLASS && any->default_static_members_count && (any->ce_flags & ZEND_ACC_LINKED)) {
				copy_properties(any, name, true);
			}
		} ZEND_HASH_FOREACH_END();
	}
	if (class && (class->ce_flags & ZEND_ACC_LINKED)) {
		copy_properties(class, name, false);
	}
}

/* The name as PHP keys it, with its namespace in lower case. */
static const zend_constant *find_constant(asis_bytes name, asis_name *key)
{
	size_t skipped = name.length && name.start[0] == '\\';
	key->length = 0;
	asis_append(key, (asis_bytes){name.start + skipped, name.length - skipped});
	const char *last = memrchr(key->text, '\\', key->length);
	zend_str_tolower(key->text, last ? last - key->text : 0);
	return zend_hash_str_find_ptr(EG(zend_constants), key->text, key->length);
}

void asis_copy_constant(asis_bytes name)
{
	asis_name key;
	const zend_constant *constant = find_constant(name, &key);
	if ((!constant || ZEND_CONSTANT_MODULE_NUMBER(constant) == PHP_USER_CONSTANT) && !asis_contains(name, "::")) {
		asis_copy_variable(ASIS_VARIABLE_KIND_CONSTANT, (asis_bytes){key.text, key.length});
	}
}

/* An unqualified name in a namespace falls back on the global constant. */
void asis_copy_named_constant(const zend_string *name, bool may_be_global)
{
	asis_name key;
	const char *last = memrchr(ZSTR_VAL(name), '\\', ZSTR_LEN(name));
	bool is_global = may_be_global && last && !find_constant(asis_string(name), &key);
	asis_copy_constant(is_global ? asis_c_string(last + 1) : asis_string(name));
}

/* Visits the constants of an expression, such as the default value of a parameter. */
void asis_each_constant(zend_ast *ast, void (*visit)(const zend_string *name, bool may_be_global))
{
	if (!ast || ast->kind == ZEND_AST_ZVAL) {
		return;
	}
	if (ast->kind == ZEND_AST_CONSTANT) {
		return visit(zend_ast_get_constant_name(ast), ast->attr & IS_CONSTANT_UNQUALIFIED_IN_NAMESPACE);
	}
	bool is_list = zend_ast_is_list(ast), is_special = ast->kind >> ZEND_AST_SPECIAL_SHIFT & 1;
	uint32_t count = is_list ? zend_ast_get_list(ast)->children : is_special ? 0 : zend_ast_get_num_children(ast);
	for (uint32_t i = 0; i < count; i++) {
		asis_each_constant(is_list ? zend_ast_get_list(ast)->child[i] : ast->child[i], visit);
	}
}

static void copy_global(const zend_string *name)
{
	if (name) {
		asis_copy_variable(ASIS_VARIABLE_KIND_GLOBAL, asis_string(name));
	} else {
		asis_copy_all_globals();
	}
}

static bool copy_class(const zend_op *op, uint8_t type, znode_op node)
{
	const zend_string *name = literal(op, type, node);
	return name && asis_copy_named_class_needs(name);
}

/* Returns whether the opcode mentions a state variable. */
static bool copy_mention(zend_execute_data *frame, const zend_op *op)
{
	switch (op->opcode) {
		case ZEND_BIND_GLOBAL:
			copy_global(literal(op, op->op2_type, op->op2));
			return true;
		case ZEND_FETCH_R: case ZEND_FETCH_W: case ZEND_FETCH_RW: case ZEND_FETCH_IS:
		case ZEND_FETCH_FUNC_ARG: case ZEND_FETCH_UNSET: case ZEND_UNSET_VAR: case ZEND_ISSET_ISEMPTY_VAR:
			if (op->extended_value & (ZEND_FETCH_GLOBAL | ZEND_FETCH_GLOBAL_LOCK)) {
				copy_global(literal(op, op->op1_type, op->op1));
				return true;
			}
			return false;
		case ZEND_FETCH_GLOBALS:
			copy_global(NULL);
			return true;
		case ASIS_ANY_STATIC_PROP:
			copy_static_property(frame, op);
			copy_class(op, op->op2_type, op->op2);
			return true;
		case ZEND_NEW: case ZEND_FETCH_CLASS_CONSTANT:
			return copy_class(op, op->op1_type, op->op1);
		case ZEND_FETCH_CONSTANT:
			asis_copy_named_constant(literal(op, IS_CONST, op->op2), op->op1.num & IS_CONSTANT_UNQUALIFIED_IN_NAMESPACE);
			return true;
		case ZEND_DEFINED:
			asis_copy_constant(asis_string(literal(op, IS_CONST, op->op1)));
			return true;
		case ZEND_RECV_INIT:
			if (Z_TYPE_P(RT_CONSTANT(op, op->op2)) == IS_CONSTANT_AST) {
				asis_each_constant(Z_ASTVAL_P(RT_CONSTANT(op, op->op2)), asis_copy_named_constant);
				return true;
			}
	}
	return false;
}

/* A closure's static variables belong to each of its objects, and have no name to be found by. */
static bool copy_static_variables(const zend_function *function)
{
	uint32_t flags = function->common.fn_flags;
	if (!function->op_array.static_variables || !function->common.function_name
			|| ((flags & ZEND_ACC_CLOSURE) && !(flags & ZEND_ACC_FAKE_CLOSURE))) {
		return false;
	}
	asis_name owner;
	owner.length = 0;
	asis_append_function(&owner, function);
	zend_string *name;
	zval *initial;
	ZEND_HASH_FOREACH_STR_KEY_VAL(function->op_array.static_variables, name, initial) {
		copy_member(ASIS_VARIABLE_KIND_STATIC, &owner, name);
		if (Z_TYPE_P(initial) == IS_CONSTANT_AST) {
			asis_each_constant(Z_ASTVAL_P(initial), asis_copy_named_constant);
		}
	} ZEND_HASH_FOREACH_END();
	return true;
}

/* Copies them for each open call, and returns whether there are any. */
bool asis_copy_mentions(zend_execute_data *frame)
{
	const zend_op_array *code = &frame->func->op_array;
	bool has_any = copy_static_variables(frame->func);
	if (code->scope) {
		has_any |= asis_copy_class_needs(zend_get_called_scope(frame));
	}
	for (const zend_op *op = code->opcodes; op < code->opcodes + code->last; op++) {
		has_any |= copy_mention(frame, op);
	}
	for (uint32_t i = 0; code->function_name && i < ZEND_CALL_NUM_ARGS(frame); i++) {
		if (Z_TYPE_P(asis_argument(frame, i)) == IS_OBJECT) {
			has_any |= asis_copy_class_needs(Z_OBJCE_P(asis_argument(frame, i)));
		}
	}
	return has_any;
}
