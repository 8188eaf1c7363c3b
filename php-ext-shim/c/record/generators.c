/* Follows a generator from step to step. Calling a generator function gives no event; each
 * resumption looks like a call. Other code runs between the steps, so only the input, the sent
 * values and plain yields are copied, and replay completes the rest. */
#include "internal.h"
#include "zend_generators.h"

/* An endless generator is followed this far. */
#define MAX_STEPS 4096

static zend_generator *generator_of(const zend_execute_data *frame)
{
	return (zend_generator *) frame->return_value;
}

bool asis_generator_is_starting(const zend_execute_data *frame)
{
	return asis_has_opline(frame) && frame->opline > frame->func->op_array.opcodes
		&& frame->opline[-1].opcode == ZEND_GENERATOR_CREATE;
}

void asis_generator_resume(uint32_t function, zend_execute_data *frame)
{
	const zend_generator *generator = generator_of(frame);
	/* An exception thrown in from outside, or the generator's destruction, is not its behaviour. */
	if (EG(exception) || (generator->flags & ZEND_GENERATOR_FORCED_CLOSE)) {
		asis_retire_generator(ASIS_ADDRESS(frame));
	}
	asis_capture *capture = asis_resume_generator(function, ASIS_ADDRESS(frame));
	if (capture && asis_has_memory(capture)) {
		asis_put_code(capture, ASIS_ITEM_SEND);
		asis_put_value(capture, generator->send_target ?: &EG(uninitialized_zval));
		asis_put_nodes(capture);
	}
}

static void copy_yield(asis_capture *capture, zend_generator *generator)
{
	asis_call *call = asis_scratch(capture);
	zval *value = &generator->value;
	if (call->yields_are_plain) {
		ZVAL_DEREF(value);
		asis_open_note(capture);
		asis_put_code(capture, ASIS_ITEM_YIELD);
		asis_put_value(capture, &generator->key);
		asis_put_value(capture, value);
		call->yields_are_plain = asis_close_note(capture);
	}
}

/* The given objects may be gone or changed by now, so the ending stands on its own. */
static void copy_last_step(asis_capture *capture, zval *result)
{
	asis_identity identity;
	asis_start_outcome(capture);
	for (uint32_t i = 0; asis_node_at(capture, i, &identity); i++) {
		asis_forget_node(capture, i);
	}
	if (asis_has_memory(capture) && asis_copy_ending(capture, result)) {
		asis_put_nodes(capture);
	}
}

/* Returns true if the generator is being copied and now waits for its next step. */
bool asis_generator_pause(zend_execute_data *frame, zval *result)
{
	asis_capture *capture = asis_top_capture();
	asis_call *call = capture ? asis_scratch(capture) : NULL;
	if (!call || call->frame != frame) {
		return false;
	}
	zend_generator *generator = generator_of(frame);
	if (!result || EG(exception) || !Z_ISUNDEF(generator->retval)) {
		copy_last_step(capture, result ? &generator->retval : NULL);
		return false;
	}
	/* What `yield from` passes on never goes through this frame. */
	if (generator->node.parent || !Z_ISUNDEF(generator->values)) {
		asis_note_gap(capture, ASIS_GAP_DELEGATION);
		return false;
	}
	copy_yield(capture, generator);
	if (++call->steps >= MAX_STEPS || !asis_is_whole(capture)) {
		return false;
	}
	asis_park_generator(ASIS_ADDRESS(frame));
	return true;
}
