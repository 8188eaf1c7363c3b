/* Keeps PHP from looking inside the stand-in for a built-in's object, which is empty. Reflection can
 * make such an object too, so PHP checks for that, except where the class is final, as GdImage is,
 * or has a private constructor. Those it trusts. */
#include "internal.h"
#include "zend_exceptions.h"

#define MOST_TABLES 128

/* The handlers of stand-ins. */
static struct guarded {
	zend_object_handlers table;
	const zend_object_handlers *real;
	bool is_trusted;
} guarded[MOST_TABLES];

static bool is_trusted_stand_in(const zend_object *object)
{
	return (uintptr_t) object->handlers - (uintptr_t) guarded < sizeof guarded && ((const struct guarded *) object->handlers)->is_trusted;
}

static void stop(const zend_object *object)
{
	asis_fence_stop(asis_string(object->ce->name), asis_c_string("not on the tape"));
}

static zend_object *on_clone(zend_object *object)
{
	zval copy;
	object_init_ex(&copy, object->ce);
	Z_OBJ(copy)->handlers = object->handlers;
	stop(object);
	return Z_OBJ(copy);
}

static zval *on_read(zend_object *object, zend_string *member, int type, void **cache, zval *spare)
{
	stop(object);
	return &EG(uninitialized_zval);
}

static int on_isset(zend_object *object, zend_string *member, int check, void **cache)
{
	stop(object);
	return false;
}

static zval *on_read_entry(zend_object *object, zval *key, int type, zval *spare)
{
	return on_read(object, NULL, type, NULL, spare);
}

static int on_isset_entry(zend_object *object, zval *key, int check)
{
	return on_isset(object, NULL, check, NULL);
}

static zval *on_write(zend_object *object, zend_string *member, zval *value, void **cache)
{
	stop(object);
	return &EG(error_zval);
}

static zend_result on_cast(zend_object *object, zval *result, int type)
{
	stop(object);
	return FAILURE;
}

static zend_result on_operate(uint8_t opcode, zval *result, zval *left, zval *right)
{
	stop(Z_TYPE_P(left) == IS_OBJECT ? Z_OBJ_P(left) : Z_OBJ_P(right));
	return FAILURE;
}

/* `foreach` asks the class, which real objects share. */
static struct iterable {
	const zend_class_entry *class;
	zend_object_iterator *(*real)(zend_class_entry *class, zval *object, int by_reference);
} iterables[MOST_TABLES];

static struct iterable *iterable_of(const zend_class_entry *class)
{
	struct iterable *entry = iterables;
	while (entry < &iterables[MOST_TABLES - 1] && entry->class && entry->class != class) {
		entry++;
	}
	return entry;
}

static zend_object_iterator *on_iterate(zend_class_entry *class, zval *object, int by_reference)
{
	if (is_trusted_stand_in(Z_OBJ_P(object))) {
		stop(Z_OBJ_P(object));
		return NULL;
	}
	return iterable_of(class)->real(class, object, by_reference);
}

static int on_compare(zval *left, zval *right)
{
	if (Z_TYPE_P(left) != IS_OBJECT || Z_TYPE_P(right) != IS_OBJECT) {
		return zend_std_compare_objects(left, right);
	}
	stop(Z_OBJ_P(left));
	return ZEND_UNCOMPARABLE;
}

#define IS_OWN(table, handler) ((table)->handler && (table)->handler != std_object_handlers.handler)
#define REPLACE(handler, ours) table->handler = IS_OWN(table, handler) ? ours : table->handler

/* Freeing and collecting stay, since a `new` that fails leaves PHP an empty object too. */
static void guard(zend_object_handlers *table, bool is_trusted)
{
	REPLACE(clone_obj, on_clone);
	if (table->compare != zend_objects_not_comparable) {
		REPLACE(compare, on_compare);
	}
	if (is_trusted) {
		REPLACE(read_property, on_read);
		REPLACE(write_property, on_write);
		REPLACE(has_property, on_isset);
		REPLACE(do_operation, on_operate);
		/* What `new` cannot make is cast to its id, and what it can to its value. */
		if (table->get_constructor == zend_std_get_constructor) {
			REPLACE(cast_object, on_cast);
		}
		REPLACE(read_dimension, on_read_entry);
		REPLACE(has_dimension, on_isset_entry);
		table->get_properties = std_object_handlers.get_properties;
		table->get_properties_for = std_object_handlers.get_properties_for;
		table->get_debug_info = std_object_handlers.get_debug_info;
	}
}

static bool may_be_trusted(const zend_class_entry *class)
{
	bool is_private = class->constructor && (class->constructor->common.fn_flags & ZEND_ACC_PRIVATE);
	return class->type == ZEND_INTERNAL_CLASS && ((class->ce_flags & ZEND_ACC_FINAL) || is_private) && class->create_object
		&& !instanceof_function(class, zend_ce_throwable);
}

/* Throws if there can be none. */
void asis_make_stand_in(zend_class_entry *class, zval *stand_in)
{
	/* Even the name of such an object's class is read from within it. */
	if (class->type == ZEND_INTERNAL_CLASS && !strncmp(ZSTR_VAL(class->name), ZEND_STRL("FFI\\C"))) {
		return zend_throw_error(NULL, "Nothing can stand in for a %s", ZSTR_VAL(class->name));
	}
	if (object_init_ex(stand_in, class) != SUCCESS) {
		return;
	}
	const zend_object_handlers *real = Z_OBJ_HT_P(stand_in);
	bool is_as_new = !class->constructor && real->get_constructor == zend_std_get_constructor;
	bool is_trusted = may_be_trusted(class) && !is_as_new;
	/* DOM and SimpleXML forget the check as they clone and compare. */
	if (!is_trusted && !IS_OWN(real, clone_obj)) {
		return;
	}
	/* A final class passes its iterator on to no other. */
	if (is_trusted && (class->ce_flags & ZEND_ACC_FINAL) && class->get_iterator && !iterable_of(class)->class) {
		*iterable_of(class) = (struct iterable){class, class->get_iterator};
		class->get_iterator = on_iterate;
	}
	for (struct guarded *entry = guarded; entry < &guarded[MOST_TABLES]; entry++) {
		if (!entry->real) {
			*entry = (struct guarded){*real, real, is_trusted};
			guard(&entry->table, is_trusted);
		}
		if (entry->real == real && entry->is_trusted == is_trusted) {
			Z_OBJ_P(stand_in)->handlers = &entry->table;
			return asis_hook_object(Z_OBJ_P(stand_in));
		}
	}
	zend_throw_error(NULL, "There are stand-ins of too many classes");
}

/* Only an object's own extension knows what is in it. The functions of the engine and of the
 * standard library are many and hot, and none of them does. */
bool asis_may_meet_stand_in(const zend_function *builtin)
{
	static const zend_module_entry *latest;
	static bool has_any;
	const zend_module_entry *module = builtin->internal_function.module;
	if (!module || !strcmp(module->name, "Core") || !strcmp(module->name, "standard")) {
		return false;
	}
	if (builtin->common.scope) {
		return may_be_trusted(builtin->common.scope) && !(builtin->common.fn_flags & ZEND_ACC_STATIC);
	}
	if (module != latest) {
		const zend_class_entry *class;
		latest = module;
		has_any = false;
		ZEND_HASH_FOREACH_PTR(CG(class_table), class) {
			has_any |= may_be_trusted(class) && class->info.internal.module == module;
		} ZEND_HASH_FOREACH_END();
	}
	return has_any;
}

/* As deep as a key lies in a list of OpenSSL's recipients. */
static bool holds_stand_in(zval *value, int depth)
{
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_ARRAY && depth < 2) {
		zval *entry;
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), entry) {
			if (holds_stand_in(entry, depth + 1)) {
				return true;
			}
		} ZEND_HASH_FOREACH_END();
	}
	return Z_TYPE_P(value) == IS_OBJECT && is_trusted_stand_in(Z_OBJ_P(value));
}

/* For a built-in that is about to run. Returns whether it was stopped. */
bool asis_stop_for_stand_in(zend_execute_data *call, asis_bytes name)
{
	bool has_one = holds_stand_in(&call->This, 0);
	/* The one method that takes another's, Randomizer's constructor, only keeps it. */
	for (uint32_t i = 1; !call->func->common.scope && i <= ZEND_CALL_NUM_ARGS(call); i++) {
		has_one |= holds_stand_in(ZEND_CALL_ARG(call, i), 0);
	}
	if (has_one) {
		asis_fence_stop(name, asis_c_string("not on the tape"));
	}
	return has_one;
}
