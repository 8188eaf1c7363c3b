/* Runs a `foreach` over a built-in's object from the tape. */
#include "internal.h"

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

/* Gives NULL where the tape does not answer. */
zend_object_iterator *asis_replay_iterator(zval *object)
{
	static const zend_object_iterator_funcs functions = {
		.dtor = free_steps, .valid = replay_step, .get_current_data = replayed_value,
		.get_current_key = replayed_key, .move_forward = stay, .rewind = stay,
	};
	if (asis_fence_level_for(EG(current_execute_data)) < ASIS_FENCE_CALL) {
		return NULL;
	}
	replayed_steps *steps = ecalloc(1, sizeof *steps);
	zend_iterator_init(&steps->iterator);
	ZVAL_OBJ_COPY(&steps->iterator.data, Z_OBJ_P(object));
	steps->iterator.funcs = &functions;
	return &steps->iterator;
}
