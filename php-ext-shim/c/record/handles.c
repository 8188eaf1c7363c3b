/* The ways other than methods in which a built-in's object reaches outside: its properties,
 * `foreach`, its id, and coming into being without a constructor. */
#include "internal.h"

#define MOST_HOOKED 32

static struct hooked_class {
	const zend_class_entry *class;
	zend_object *(*create)(zend_class_entry *class);
	zend_object_iterator *(*iterate)(zend_class_entry *class, zval *object, int by_reference);
	const asis_rule *of_new, *of_properties, *of_steps;
} classes[MOST_HOOKED];

static struct hooked_handlers {
	const zend_object_handlers *table;
	zend_object_handlers real;
} handlers[MOST_HOOKED];

/* An iterator is an object, so wrapping it in another would change the program's object ids. */
static struct spy {
	zend_object_iterator_funcs functions;
	const zend_object_iterator_funcs *real;
} spies[MOST_HOOKED];

static zend_object *on_create(zend_class_entry *class);

static struct hooked_class *hooks_of(const zend_class_entry *class)
{
	struct hooked_class *hooks = classes;
	while (hooks->class && hooks->class != asis_built_in_class(class)) {
		hooks++;
	}
	return hooks;
}

static struct hooked_handlers *handlers_of(const zend_object *object)
{
	struct hooked_handlers *hooks = handlers;
	while (hooks->table && hooks->table != object->handlers) {
		hooks++;
	}
	return hooks;
}

static asis_bytes member_name(asis_name *name, const zend_class_entry *class, const char *joint, asis_bytes member)
{
	name->length = 0;
	asis_append(name, asis_string(asis_built_in_class(class)->name));
	asis_append(name, asis_c_string(joint));
	asis_append(name, member);
	asis_append(name, (asis_bytes){"", 1});
	return (asis_bytes){name->text, name->length - 1};
}

static asis_outside_call outside(asis_name *name, zend_object *object, const char *joint, asis_bytes member, const asis_rule *rule)
{
	return (asis_outside_call){.name = member_name(name, object->ce, joint, member), .kind = rule->kind, .rule = rule, .receiver = object};
}

/* For what is not a function. Returns whether it is dealt with; if not, the real thing is next. */
bool asis_intercept(asis_outside_call *call, zval *result)
{
	if (asis_is_taping()) {
		asis_open_exchange(call);
	}
	return asis_hooks.answer && asis_hooks.answer(call, result);
}

static bool is_outside(const zend_object *object, zend_string *member)
{
	return (asis_is_taping() || (asis_hooks.has_tape && asis_hooks.has_tape())) && hooks_of(object->ce)->of_properties
		&& zend_hash_exists(&asis_built_in_class(object->ce)->properties_info, member);
}

/* No cache slot is passed on, or the engine would go past us the next time. */
static zval *on_read(zend_object *object, zend_string *member, int type, void **cache, zval *spare)
{
	zend_object_read_property_t read = handlers_of(object)->real.read_property;
	if (!is_outside(object, member)) {
		return read(object, member, type, NULL, spare);
	}
	asis_name name;
	asis_outside_call call = outside(&name, object, "::$", asis_string(member), hooks_of(object->ce)->of_properties);
	ZVAL_NULL(spare);
	zval *value = asis_intercept(&call, spare) ? spare : read(object, member, type, NULL, spare);
	asis_close_exchange(&call, value);
	return value;
}

static int on_isset(zend_object *object, zend_string *member, int check, void **cache)
{
	if (check == ZEND_PROPERTY_EXISTS || !is_outside(object, member)) {
		return handlers_of(object)->real.has_property(object, member, check, NULL);
	}
	zval spare, *value = on_read(object, member, BP_VAR_IS, NULL, &spare);
	bool is_set = check == ZEND_PROPERTY_NOT_EMPTY ? zend_is_true(value) : Z_TYPE_P(value) > IS_NULL;
	zval_ptr_dtor(&spare);
	return is_set;
}

/* `(int) $curl` is spl_object_id() by another name, which clients key their transfers by. */
static zend_result on_cast(zend_object *object, zval *result, int type)
{
	if (type != IS_LONG) {
		return zend_std_cast_object_tostring(object, result, type);
	}
	zend_function *tell = asis_hooks.call_builtin ? zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("spl_object_id")) : NULL;
	zval subject, id;
	ZVAL_OBJ(&subject, object);
	ZVAL_UNDEF(&id);
	if (tell) {
		zend_call_known_function(tell, NULL, NULL, &id, 1, &subject, NULL);
	} else if (asis_is_taping()) {
		asis_watch_id(object);
	}
	ZVAL_LONG(result, Z_TYPE(id) == IS_LONG ? Z_LVAL(id) : (zend_long) object->handle);
	return SUCCESS;
}

/* Only an object shows its handlers, and mysqli makes objects without asking their class. */
void asis_hook_object(zend_object *object)
{
	if (object->ce->type == ZEND_INTERNAL_CLASS && zend_string_equals_literal(object->ce->name, "CurlHandle")) {
		((zend_object_handlers *) object->handlers)->cast_object = on_cast;
	}
	bool has_properties = object->ce->create_object == on_create;
	struct hooked_handlers *hooks = has_properties ? handlers_of(object) : NULL;
	if (hooks && !hooks->table) {
		zend_object_handlers *table = (zend_object_handlers *) object->handlers;
		*hooks = (struct hooked_handlers){table, *table};
		table->read_property = on_read;
		table->has_property = on_isset;
	}
}

static zend_object *on_create(zend_class_entry *class)
{
	const struct hooked_class *hooks = hooks_of(class);
	zend_object *object = hooks->create(class);
	asis_hook_object(object);
	/* This gives it its number on the tape. */
	if (hooks->of_new && !EG(exception)) {
		asis_name name;
		asis_outside_call call = outside(&name, object, "::", asis_c_string("__construct"), hooks->of_new);
		zval nothing;
		ZVAL_NULL(&nothing);
		asis_intercept(&call, &nothing);
		asis_close_exchange(&call, &nothing);
	}
	return object;
}

/* A step is the key and the value, or null at the end. */
asis_outside_call asis_step_of(const zval *object, asis_name *name)
{
	return outside(name, Z_OBJ_P(object), "::", asis_c_string("foreach"), hooks_of(Z_OBJCE_P(object))->of_steps);
}

/* A row is fetched, and its constructor runs, before the step that shows it. */
static void watch_for_callbacks(asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_MAKES_OBJECTS) && asis_is_taping()) {
		asis_open_exchange(call);
	}
}

static void spy_on_move(zend_object_iterator *iterator)
{
	asis_name name;
	asis_outside_call call = asis_step_of(&iterator->data, &name);
	watch_for_callbacks(&call);
	((const struct spy *) iterator->funcs)->real->move_forward(iterator);
	asis_drop_exchange(&call);
}

static asis_validity spy_on_step(zend_object_iterator *iterator)
{
	const zend_object_iterator_funcs *real = ((const struct spy *) iterator->funcs)->real;
	asis_validity is_valid = real->valid(iterator);
	if (!asis_is_taping() || EG(exception)) {
		return is_valid;
	}
	asis_name name;
	asis_outside_call call = asis_step_of(&iterator->data, &name);
	/* First, since an archive's entry is constructed only as it is asked for. */
	asis_open_exchange(&call);
	zval step, key, *value = is_valid == SUCCESS ? real->get_current_data(iterator) : NULL;
	ZVAL_NULL(&step);
	if (value) {
		real->get_current_key(iterator, &key);
		Z_TRY_ADDREF_P(value);
		ZVAL_ARR(&step, zend_new_pair(&key, value));
	}
	asis_close_exchange(&call, &step);
	zval_ptr_dtor(&step);
	return is_valid;
}

static zend_object_iterator *on_iterate(zend_class_entry *class, zval *object, int by_reference)
{
	zend_object_iterator *replayed = asis_hooks.iterate ? asis_hooks.iterate(object) : NULL;
	if (replayed) {
		return replayed;
	}
	asis_name name;
	asis_outside_call call = asis_step_of(object, &name);
	watch_for_callbacks(&call);
	zend_object_iterator *iterator = hooks_of(class)->iterate(class, object, by_reference);
	asis_drop_exchange(&call);
	if (iterator && asis_is_recording() && iterator->funcs->valid != spy_on_step && iterator->funcs->get_current_key) {
		struct spy *spy = spies;
		while (spy->real && spy->real != iterator->funcs) {
			spy++;
		}
		*spy = (struct spy){*iterator->funcs, iterator->funcs};
		spy->functions.valid = spy_on_step;
		spy->functions.move_forward = spy_on_move;
		iterator->funcs = &spy->functions;
	}
	return iterator;
}

static const asis_rule *listed(const zend_class_entry *class, const char *member)
{
	asis_name name;
	asis_bytes domain;
	const asis_rule *rule = asis_builtin_rules(member_name(&name, class, "::$", asis_c_string(member)), &domain);
	return rule && rule->kind != ASIS_UNTAPED ? rule : NULL;
}

/* Returns false if there is no room. The last entry of each table stays empty. */
bool asis_hook_class(zend_class_entry *class)
{
	bool has_properties = class->create_object && class->create_object != on_create && listed(class, "properties");
	bool has_steps = class->get_iterator && class->get_iterator != on_iterate && listed(class, "foreach");
	if (!has_properties && !has_steps) {
		return true;
	}
	struct hooked_class *hooks = hooks_of(class);
	if (hooks == &classes[MOST_HOOKED - 1]) {
		return false;
	}
	*hooks = (struct hooked_class){class, class->create_object, class->get_iterator,
		listed(class, "new"), listed(class, "properties"), listed(class, "foreach")};
	class->create_object = has_properties ? on_create : class->create_object;
	class->get_iterator = has_steps ? on_iterate : class->get_iterator;
	return true;
}
