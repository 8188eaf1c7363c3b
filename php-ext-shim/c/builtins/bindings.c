/* The variables and streams that the program has bound to a statement or a transfer, which reads
 * or writes them later. */
#include "internal.h"

#define MOST_HOOKED 16
/* Code that binds new variables without end is not followed without end. */
#define MOST_BINDINGS 4096

static struct hooked_handlers {
	const zend_object_handlers *table;
	zend_object_free_obj_t free;
} handlers[MOST_HOOKED];

/* We hold a variable for as long as its owner does, and a stream or an object only by its
 * number, so no lifetime changes. */
static struct binding {
	uint32_t owner;
	/* Undefined for a target. */
	zval held;
	uint32_t target;
} *bindings;
static size_t binding_count;

static struct hooked_handlers *handlers_of(const zend_object *object)
{
	struct hooked_handlers *hooks = handlers;
	while (hooks->table && hooks->table != object->handlers) {
		hooks++;
	}
	return hooks;
}

static void on_free(zend_object *object)
{
	for (size_t i = 0; i < binding_count; i++) {
		if (bindings[i].owner == object->handle) {
			zval held = bindings[i].held;
			memmove(&bindings[i], &bindings[i + 1], (--binding_count - i) * sizeof *bindings);
			zval_ptr_dtor(&held);
			i = SIZE_MAX; /* A destructor may have changed the list. */
		}
	}
	handlers_of(object)->free(object);
}

static bool hook(const zend_object *owner)
{
	struct hooked_handlers *hooks = handlers_of(owner);
	if (!hooks->table && hooks < &handlers[MOST_HOOKED - 1] && owner->handlers != &std_object_handlers) {
		*hooks = (struct hooked_handlers){owner->handlers, owner->handlers->free_obj};
		((zend_object_handlers *) owner->handlers)->free_obj = on_free;
	}
	return hooks->table;
}

static void add(const zend_object *owner, zval *held)
{
	for (size_t i = 0; i < binding_count; i++) {
		if (bindings[i].owner == owner->handle && Z_TYPE(bindings[i].held) == Z_TYPE_P(held) && Z_LVAL(bindings[i].held) == Z_LVAL_P(held)) {
			return;
		}
	}
	struct binding *more = binding_count < MOST_BINDINGS && hook(owner) ? realloc(bindings, (binding_count + 1) * sizeof *more) : NULL;
	if (more) {
		bindings = more;
		bindings[binding_count].owner = owner->handle;
		ZVAL_COPY(&bindings[binding_count].held, held);
		binding_count++;
	}
}

static void add_stream(const zend_object *owner, zval *value)
{
	zval number;
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_RESOURCE) {
		ZVAL_LONG(&number, Z_RES_HANDLE_P(value));
		add(owner, &number);
	}
}

static struct binding *target_of(const zend_object *owner)
{
	for (size_t i = 0; i < binding_count; i++) {
		if (bindings[i].owner == owner->handle && Z_ISUNDEF(bindings[i].held)) {
			return &bindings[i];
		}
	}
	return NULL;
}

/* The object of FETCH_INTO comes last. Any other mode leaves the statement without one. */
static void note_target(const asis_outside_call *call)
{
	const zend_object *owner = Z_TYPE_P(call->result) == IS_OBJECT ? Z_OBJ_P(call->result) : call->receiver;
	uint32_t count = ZEND_CALL_NUM_ARGS(call->frame);
	const zval *last = count ? ZEND_CALL_ARG(call->frame, count) : &EG(uninitialized_zval);
	if (Z_TYPE_P(last) == IS_OBJECT && !target_of(owner)) {
		add(owner, &(zval){.u1.type_info = IS_UNDEF});
	}
	if (target_of(owner)) {
		target_of(owner)->target = Z_TYPE_P(last) == IS_OBJECT ? Z_OBJ_HANDLE_P(last) : 0;
	}
}

/* The object that a fetch fills in place of a new one, or NULL. */
zend_object *asis_target(const asis_outside_call *call)
{
	const struct binding *binding = call->receiver && asis_has(call, ASIS_ATTRIBUTE_MAKES_OBJECTS) ? target_of(call->receiver) : NULL;
	zend_object *target = binding && binding->target ? EG(objects_store).object_buckets[binding->target] : NULL;
	return IS_OBJ_VALID(target) ? target : NULL;
}

void asis_note_bindings(const asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_BINDS_TARGET) && call->result) {
		note_target(call);
	}
	const zend_object *owner = asis_has(call, ASIS_ATTRIBUTE_BINDS) ? asis_subject(call) : NULL;
	for (uint32_t position = 1; owner && position <= ZEND_CALL_NUM_ARGS(call->frame); position++) {
		zval *argument = ZEND_CALL_ARG(call->frame, position), *option;
		if (Z_ISREF_P(argument) && Z_TYPE_P(Z_REFVAL_P(argument)) < IS_ARRAY) {
			add(owner, argument);
		} else if (Z_TYPE_P(argument) == IS_ARRAY) {
			ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(argument), option) {
				add_stream(owner, option);
			} ZEND_HASH_FOREACH_END();
		} else {
			add_stream(owner, argument);
		}
	}
}

/* A reference, a resource, or null for a stream that is gone. NULL past the last. */
zval *asis_bound_to(const zend_object *owner, uint32_t nth)
{
	for (size_t i = 0; i < binding_count; i++) {
		zval *held = &bindings[i].held;
		if (bindings[i].owner == owner->handle && !Z_ISUNDEF_P(held) && !nth--) {
			return Z_ISREF_P(held) ? held : zend_hash_index_find(&EG(regular_list), Z_LVAL_P(held)) ?: &EG(uninitialized_zval);
		}
	}
	return NULL;
}

/* The variables that a call reads or writes as it does its arguments. */
zend_reference *asis_binding(const asis_outside_call *call, uint32_t nth)
{
	const zend_object *owner = binding_count && asis_has(call, ASIS_ATTRIBUTE_EXCHANGES_BOUND) ? asis_subject(call) : NULL;
	for (size_t i = 0; owner && i < binding_count; i++) {
		if (bindings[i].owner == owner->handle && Z_ISREF(bindings[i].held) && !nth--) {
			return Z_REF(bindings[i].held);
		}
	}
	return NULL;
}

/* The request's heap is gone. */
void asis_forget_bindings(void)
{
	binding_count = 0;
}
