/* Runs a `foreach` over a built-in's object from the tape, or through its methods. */
#include "internal.h"
#include "zend_interfaces.h"

typedef struct {
	zend_object_iterator iterator;
	zval step;
} replayed_steps;

static asis_validity replay_step(zend_object_iterator *iterator)
{
	zval *step = &((replayed_steps *) iterator)->step;
	asis_name name;
	asis_outside_call call = asis_step_of(&iterator->data, &name);
	zval_ptr_dtor(step);
	ZVAL_NULL(step);
	asis_intercept(&call, step);
	asis_close_exchange(&call, step);
	return Z_TYPE_P(step) == IS_ARRAY && zend_hash_num_elements(Z_ARRVAL_P(step)) == 2 ? SUCCESS : FAILURE;
}

static zval *part_of_step(zend_object_iterator *iterator, zend_ulong index)
{
	zval *step = &((replayed_steps *) iterator)->step;
	return (Z_TYPE_P(step) == IS_ARRAY ? zend_hash_index_find(Z_ARRVAL_P(step), index) : NULL) ?: &EG(uninitialized_zval);
}

static zval *replayed_value(zend_object_iterator *iterator)
{
	return part_of_step(iterator, 1);
}

static void replayed_key(zend_object_iterator *iterator, zval *key)
{
	ZVAL_COPY(key, part_of_step(iterator, 0));
}

static void stay(zend_object_iterator *iterator)
{
}

static void free_steps(zend_object_iterator *iterator)
{
	zval_ptr_dtor(&((replayed_steps *) iterator)->step);
	zval_ptr_dtor(&iterator->data);
}

static void free_method_steps(zend_object_iterator *iterator)
{
	zend_user_it_invalidate_current(iterator);
	zval_ptr_dtor(&iterator->data);
}

/* For a folder that was really opened. Its own iterator would pass the wrappers by, and tell today's paths. */
static zend_object_iterator *through_methods(zend_object *folder)
{
	static const zend_object_iterator_funcs functions = {
		.dtor = free_method_steps, .valid = zend_user_it_valid, .get_current_data = zend_user_it_get_current_data,
		.get_current_key = zend_user_it_get_current_key, .move_forward = zend_user_it_move_forward,
		.rewind = zend_user_it_rewind, .invalidate_current = zend_user_it_invalidate_current,
	};
	zend_user_iterator *steps = ecalloc(1, sizeof *steps);
	zend_iterator_init(&steps->it);
	ZVAL_OBJ_COPY(&steps->it.data, folder);
	steps->it.funcs = &functions;
	steps->ce = folder->ce;
	return &steps->it;
}

/* Gives NULL where the object's own iterator is to run. */
zend_object_iterator *asis_replay_iterator(zval *object)
{
	static const zend_object_iterator_funcs functions = {
		.dtor = free_steps, .valid = replay_step, .get_current_data = replayed_value,
		.get_current_key = replayed_key, .move_forward = stay, .rewind = stay,
	};
	asis_fence_level level = asis_fence_level_for(EG(current_execute_data));
	asis_name name;
	asis_outside_call step = asis_step_of(object, &name);
	if (level != ASIS_FENCE_OPEN && asis_file_use_of(&step).is_on_handle) {
		return through_methods(Z_OBJ_P(object));
	}
	if (level < ASIS_FENCE_CALL) {
		return NULL;
	}
	replayed_steps *steps = ecalloc(1, sizeof *steps);
	zend_iterator_init(&steps->iterator);
	ZVAL_OBJ_COPY(&steps->iterator.data, Z_OBJ_P(object));
	steps->iterator.funcs = &functions;
	return &steps->iterator;
}
