/* Knows the constants that a class needs for its own constants, defaults and cases. No opcode names
 * those, and the engine forgets an expression once it has evaluated it. */
#include "internal.h"

/* How far classes that refer to each other are followed. */
#define DEEPEST 8

typedef struct need {
	struct need *next;
	enum { CONSTANT, MAYBE_GLOBAL_CONSTANT, CLASS } kind;
	zend_string *name;
} need;

/* Lists of needs by the lower-case name of a class, for this request. They are off PHP's heap. */
static HashTable needs;
static uint32_t classes_seen;
static need *found;

/* Whether any class needs a constant. Most need only other classes' constants. */
static bool has_constants;

static void add(int kind, const zend_string *name)
{
	need *added = pemalloc(sizeof *added, true);
	*added = (need){found, kind, zend_string_init(ZSTR_VAL(name), ZSTR_LEN(name), true)};
	found = added;
}

static void add_constant(const zend_string *name, bool may_be_global)
{
	const char *last = may_be_global ? memrchr(ZSTR_VAL(name), '\\', ZSTR_LEN(name)) : NULL;
	asis_bytes global = last ? asis_c_string(last + 1) : asis_string(name);
	zend_constant *known = zend_hash_str_find_ptr(EG(zend_constants), global.start, global.length);
	if (!known || ZEND_CONSTANT_MODULE_NUMBER(known) == PHP_USER_CONSTANT) {
		add(may_be_global ? MAYBE_GLOBAL_CONSTANT : CONSTANT, name);
		has_constants = true;
	}
}

static void add_classes(zend_ast *ast)
{
	if (!ast || (ast->kind >> ZEND_AST_SPECIAL_SHIFT & 1)) {
		return;
	}
	if (ast->kind == ZEND_AST_CLASS_CONST && ast->child[0]->kind == ZEND_AST_ZVAL) {
		const zend_string *class = zend_ast_get_str(ast->child[0]);
		return zend_string_equals_literal_ci(class, "self") ? (void) 0 : add(CLASS, class);
	}
	bool is_list = zend_ast_is_list(ast);
	for (uint32_t i = 0; i < (is_list ? zend_ast_get_list(ast)->children : zend_ast_get_num_children(ast)); i++) {
		add_classes(is_list ? zend_ast_get_list(ast)->child[i] : ast->child[i]);
	}
}

static void add_needs_of(const zval *value)
{
	if (Z_TYPE_P(value) == IS_CONSTANT_AST) {
		asis_each_constant(Z_ASTVAL_P(value), add_constant);
		add_classes(Z_ASTVAL_P(value));
	}
}

static void free_needs(zval *list)
{
	for (need *next, *it = Z_PTR_P(list); it; it = next) {
		next = it->next;
		pefree(it->name, true);
		pefree(it, true);
	}
}

static bool lower(const zend_string *class, asis_name *key)
{
	key->length = 0;
	asis_append(key, asis_string(class));
	zend_str_tolower(key->text, key->length);
	return key->length;
}

static void learn(zend_class_entry *class)
{
	asis_name key;
	const zend_class_constant *constant;
	found = NULL;
	ZEND_HASH_FOREACH_PTR(&class->constants_table, constant) {
		add_needs_of(&constant->value);
	} ZEND_HASH_FOREACH_END();
	for (int i = 0; i < class->default_properties_count; i++) {
		add_needs_of(&class->default_properties_table[i]);
	}
	for (int i = 0; i < class->default_static_members_count; i++) {
		add_needs_of(&class->default_static_members_table[i]);
	}
	if (found && lower(class->name, &key)) {
		if (!needs.nTableSize) {
			zend_hash_init(&needs, 0, NULL, free_needs, true);
		}
		zend_hash_str_update_ptr(&needs, key.text, key.length, found);
	}
}

static void copy_by_name(const zend_string *name, int depth);

static void copy_own(const zend_string *class, int depth)
{
	asis_name key;
	for (const need *it = lower(class, &key) ? zend_hash_str_find_ptr(&needs, key.text, key.length) : NULL; it; it = it->next) {
		if (it->kind != CLASS) {
			asis_copy_named_constant(it->name, it->kind == MAYBE_GLOBAL_CONSTANT);
		} else if (!zend_string_equals_ci(it->name, class) && (!it->next || !zend_string_equals(it->name, it->next->name))) {
			copy_by_name(it->name, depth + DEEPEST / 2);
		}
	}
}

static void copy_of(const zend_class_entry *class, int depth)
{
	for (; class && class->type == ZEND_USER_CLASS; class = class->ce_flags & ZEND_ACC_LINKED ? class->parent : NULL) {
		copy_own(class->name, depth);
		for (uint32_t i = 0; (class->ce_flags & ZEND_ACC_LINKED) && i < class->num_interfaces; i++) {
			copy_own(class->interfaces[i]->name, depth);
		}
		for (uint32_t i = 0; i < class->num_traits; i++) {
			copy_by_name(class->trait_names[i].name, depth + 1);
		}
	}
}

static void copy_by_name(const zend_string *name, int depth)
{
	asis_name key;
	if (depth <= DEEPEST && lower(name, &key)) {
		copy_of(zend_hash_str_find_ptr(EG(class_table), key.text, key.length), depth);
	}
}

/* These copy a class's needs for each open call, and return whether any class has some. */
bool asis_copy_class_needs(const zend_class_entry *class)
{
	if (has_constants) {
		copy_of(class, 0);
	}
	return has_constants;
}

bool asis_copy_named_class_needs(const zend_string *class)
{
	if (has_constants) {
		copy_by_name(class, 0);
	}
	return has_constants;
}

/* Replay must build each object that a call is given, however deep it lies. */
void asis_copy_needs_of_objects(asis_capture *given)
{
	asis_identity node;
	uint64_t last = 0;
	for (uint32_t index = 0; has_constants && given && asis_node_at(given, index, &node); index++) {
		if (node.kind == IS_OBJECT && node.class_entry != last) {
			copy_of((const zend_class_entry *) (uintptr_t) (last = node.class_entry), 0);
		}
	}
}

/* To be called when a file has been compiled, and has not run yet. */
void asis_learn_class_needs(bool is_recording)
{
	for (const HashTable *table = EG(class_table); classes_seen < table->nNumUsed; classes_seen++) {
		const zval *entry = &table->arData[classes_seen].val;
		zend_class_entry *class = Z_TYPE_P(entry) == IS_PTR ? Z_PTR_P(entry) : NULL;
		if (class && class->type == ZEND_USER_CLASS && !(class->ce_flags & ZEND_ACC_CONSTANTS_UPDATED)) {
			learn(class);
			/* A call that is being copied has loaded the class. */
			if (has_constants && is_recording) {
				copy_own(class->name, 0);
			}
		}
	}
}

/* Visits the constants that any class needs, without their namespaces. */
void asis_each_class_need(void (*visit)(asis_bytes name))
{
	if (!has_constants) {
		return;
	}
	const need *it;
	ZEND_HASH_FOREACH_PTR(&needs, it) {
		for (; it; it = it->next) {
			const char *last = memrchr(ZSTR_VAL(it->name), '\\', ZSTR_LEN(it->name));
			if (it->kind != CLASS) {
				visit(last ? asis_c_string(last + 1) : asis_string(it->name));
			}
		}
	} ZEND_HASH_FOREACH_END();
}

static bool needs_constant(const need *it)
{
	return it && (it->kind != CLASS || needs_constant(it->next));
}

/* Grows whenever the engine evaluates what may need a constant, which then no later call needs. Not under opcache. */
uint32_t asis_count_class_needs(void)
{
	uint32_t count = 0;
	zend_string *name;
	const zend_class_constant *constant;
	ZEND_HASH_FOREACH_STR_KEY(has_constants ? &needs : (HashTable *) &zend_empty_array, name) {
		zend_class_entry *class = zend_hash_find_ptr(EG(class_table), name);
		if (class && needs_constant(zend_hash_find_ptr(&needs, name))) {
			ZEND_HASH_FOREACH_PTR(&class->constants_table, constant) {
				count += Z_TYPE(constant->value) != IS_CONSTANT_AST;
			} ZEND_HASH_FOREACH_END();
			count += !!(class->ce_flags & ZEND_ACC_CONSTANTS_UPDATED);
		}
	} ZEND_HASH_FOREACH_END();
	return count;
}

void asis_forget_class_needs(void)
{
	if (needs.nTableSize) {
		zend_hash_clean(&needs);
	}
	classes_seen = EG(persistent_classes_count);
	has_constants = false;
}
