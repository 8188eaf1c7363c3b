/* Names for functions, closures and anonymous classes that survive moved lines.
 * replay/suite/php/Source/OutlineParser.php derives the same names from the source text. */
#include "base.h"

void asis_append(asis_name *name, asis_bytes part)
{
	size_t length = MIN(part.length, sizeof name->text - name->length);
	if (length) {
		memcpy(name->text + name->length, part.start, length);
		name->length += length;
	}
}

void asis_append_function(asis_name *name, const zend_function *function)
{
	if (function->common.scope) {
		asis_append(name, asis_class_name(function->common.scope));
		asis_append(name, asis_c_string("::"));
	}
	asis_bytes own = asis_string(function->common.function_name);
	/* PHP names a hook `$gross::get`. Here it is `$gross.get`, so that `::` always follows a class. */
	const char *colons = own.start[0] == '$' ? strstr(own.start, "::") : NULL;
	if (colons) {
		asis_append(name, (asis_bytes){own.start, colons - own.start});
		asis_append(name, asis_c_string("."));
		own = asis_c_string(colons + strlen("::"));
	}
	asis_append(name, own);
}

/* The method as it is written, where `method` is a trait's copy of it. */
static const zend_function *original_of(const zend_op_array *method, const zend_class_entry *user)
{
	for (uint32_t i = 0; i < user->num_traits; i++) {
		zend_class_entry *trait = zend_hash_find_ptr(EG(class_table), user->trait_names[i].lc_name);
		const zend_function *candidate;
		if (!trait) {
			continue;
		}
		ZEND_HASH_FOREACH_PTR(&trait->function_table, candidate) {
			if (candidate->type == ZEND_USER_FUNCTION && candidate->op_array.opcodes == method->opcodes) {
				return original_of(&candidate->op_array, trait);
			}
		} ZEND_HASH_FOREACH_END();
	}
	return (const zend_function *) method;
}

static void add_closures(const zend_op_array *code)
{
	for (uint32_t i = 0; i < code->num_dynamic_func_defs; i++) {
		const zend_op_array *inner = code->dynamic_func_defs[i];
		if (inner->fn_flags & ZEND_ACC_CLOSURE) {
			asis_add_closure(ASIS_ADDRESS(inner->opcodes), inner->line_start);
			add_closures(inner);
		}
	}
}

static void name_closures_now(const zend_op_array *owner)
{
	asis_name name;
	name.length = 0;
	if (!owner->function_name) {
		asis_append(&name, asis_string(owner->filename));
	} else {
		asis_append_function(&name, owner->scope ? original_of(owner, owner->scope) : (const zend_function *) owner);
	}
	add_closures(owner);
	asis_name_closures((asis_bytes){name.text, name.length});
}

/* Functions whose closures have no names yet. Most requests never ask for one. */
static const zend_op_array *waiting[1024];
static size_t waiting_count;

static void name_waiting_closures(void)
{
	while (waiting_count) {
		name_closures_now(waiting[--waiting_count]);
	}
}

/* `owner` is a function or a file that is about to run, and so to make its closures. */
void asis_name_closures_of(const zend_op_array *owner)
{
	bool is_closure = (owner->fn_flags & ZEND_ACC_CLOSURE) && !(owner->fn_flags & ZEND_ACC_FAKE_CLOSURE);
	if (!owner->num_dynamic_func_defs || is_closure) {
		return;
	}
	/* These two may be freed before the request ends. */
	if (!owner->function_name || (owner->fn_flags & ZEND_ACC_CLOSURE)) {
		return name_closures_now(owner);
	}
	if (waiting_count == sizeof waiting / sizeof *waiting) {
		name_waiting_closures();
	}
	waiting[waiting_count++] = owner;
}

/* Gives no bytes for a closure whose owner was not seen to run. */
asis_bytes asis_closure_name(const zend_op_array *closure)
{
	name_waiting_closures();
	return asis_site_label(ASIS_ADDRESS(closure->opcodes), closure->line_start);
}

void asis_forget_names(void)
{
	waiting_count = 0;
	asis_forget_sites();
}

static bool encloses(const zend_function *function, const zend_class_entry *class)
{
	return function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & ZEND_ACC_TRAIT_CLONE)
		&& function->op_array.line_start <= class->info.user.line_start
		&& function->op_array.line_end >= class->info.user.line_end
		&& zend_string_equals(function->op_array.filename, class->info.user.filename);
}

static const zend_function *innermost(HashTable *functions, const zend_class_entry *class, const zend_function *best)
{
	const zend_function *function;
	ZEND_HASH_FOREACH_PTR(functions, function) {
		if (encloses(function, class) && (!best || function->op_array.line_start > best->op_array.line_start)) {
			best = function;
		}
	} ZEND_HASH_FOREACH_END();
	return best;
}

static bool shares_file(const zend_class_entry *other, const zend_class_entry *class)
{
	return other->type == ZEND_USER_CLASS && zend_string_equals(other->info.user.filename, class->info.user.filename);
}

/* The named function around an anonymous class, or NULL at the top of a file. */
static const zend_function *owner_of(const zend_class_entry *class)
{
	const zend_function *owner = innermost(EG(function_table), class, NULL);
	zend_class_entry *other;
	ZEND_HASH_FOREACH_PTR(EG(class_table), other) {
		if (shares_file(other, class) && !(other->ce_flags & ZEND_ACC_ANON_CLASS)) {
			owner = innermost(&other->function_table, class, owner);
		}
	} ZEND_HASH_FOREACH_END();
	return owner;
}

/* All of a file's anonymous classes are in the class table once it is compiled, in that order. */
static uint32_t ordinal_of(const zend_class_entry *class, const zend_function *owner)
{
	uint32_t ordinal = 1;
	bool is_earlier = true;
	const zend_class_entry *other;
	ZEND_HASH_FOREACH_PTR(EG(class_table), other) {
		if (zend_string_equals(other->name, class->name)) {
			is_earlier = false;
		} else if ((other->ce_flags & ZEND_ACC_ANON_CLASS) && shares_file(other, class)) {
			bool precedes = other->info.user.line_start < class->info.user.line_start + is_earlier;
			ordinal += precedes && owner_of(other) == owner;
		}
	} ZEND_HASH_FOREACH_END();
	return ordinal;
}

/* An anonymous class is `class@anonymous(OWNER#N)`: the Nth one in its function or file. */
asis_bytes asis_class_name(const zend_class_entry *class)
{
	if (!(class->ce_flags & ZEND_ACC_ANON_CLASS)) {
		return asis_string(class->name);
	}
	if (!asis_site_label(ASIS_ADDRESS(class), class->info.user.line_start).start) {
		const zend_function *owner = owner_of(class);
		asis_name name = {.length = 0};
		char ordinal[16];
		snprintf(ordinal, sizeof ordinal, "#%u)", ordinal_of(class, owner));
		asis_append(&name, asis_c_string("class@anonymous("));
		if (owner) {
			asis_append_function(&name, owner);
		} else {
			asis_append(&name, asis_string(class->info.user.filename));
		}
		asis_append(&name, asis_c_string(ordinal));
		asis_name_site(ASIS_ADDRESS(class), class->info.user.line_start, (asis_bytes){name.text, name.length});
	}
	return asis_site_label(ASIS_ADDRESS(class), class->info.user.line_start);
}
