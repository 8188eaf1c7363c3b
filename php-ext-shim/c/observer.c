/* Receives the engine's events for calls and fibers, and asks the core what to do about each. */
#include "asis.h"
#include "zend_extensions.h"
#include "zend_observer.h"
#include <pthread.h>

static enum { ASLEEP, RECORDING, FORKED } state;

/* The slot in each function's run-time cache that holds its index in the core. */
static int index_slot;

static void stop(void)
{
	state = ASLEEP;
	asis_stop_recording();
}

/* Does no more than this, because most children go straight on to exec. */
static void on_fork(void)
{
	if (state == RECORDING) {
		state = FORKED;
	}
}

bool asis_is_recording(void)
{
	if (UNEXPECTED(state == FORKED)) {
		state = asis_record_in_child() ? RECORDING : ASLEEP;
	}
	return state == RECORDING;
}

static void on_begin(zend_execute_data *frame)
{
	if (!asis_is_recording()) {
		return;
	}
	uint32_t function = (uintptr_t) ZEND_OP_ARRAY_EXTENSION(&frame->func->op_array, index_slot);
	if (UNEXPECTED(frame->func->common.fn_flags & ZEND_ACC_GENERATOR)) {
		if (!asis_generator_is_starting(frame)) {
			asis_generator_resume(function, frame);
			return;
		}
		asis_retire_generator(ASIS_ADDRESS(frame));
	}

	asis_entry entry = asis_enter(function, ASIS_ADDRESS(frame), asis_shape(frame));
	if (entry == ASIS_ENTRY_GLANCE) {
		bool is_whole;
		uint64_t glance = asis_glance(frame, &is_whole);
		entry = asis_glanced(glance, is_whole);
	}
	if (entry == ASIS_ENTRY_COPY) {
		asis_copy_given(asis_top_capture(), frame);
		asis_copied();
	} else if (UNEXPECTED(entry == ASIS_ENTRY_STOP)) {
		stop();
	}
}

static void on_begin_with_secrets(zend_execute_data *frame)
{
	if (asis_is_recording()) {
		asis_tell_arguments((uintptr_t) ZEND_OP_ARRAY_EXTENSION(&frame->func->op_array, index_slot), frame);
	}
	on_begin(frame);
}

static bool copy_late(asis_capture *capture, zend_execute_data *frame, zval *result)
{
	if (CG(unclean_shutdown) || !asis_arguments_are_intact(frame)) {
		return false;
	}
	asis_copy_given(capture, frame);
	return asis_copy_outcome(capture, frame, result);
}

static void on_end(zend_execute_data *frame, zval *result)
{
	if (!asis_is_recording()) {
		return;
	}
	bool is_generator = frame->func->common.fn_flags & ZEND_ACC_GENERATOR;
	if (UNEXPECTED(is_generator) && asis_generator_pause(frame, result)) {
		return;
	}
	switch (asis_leave(ASIS_ADDRESS(frame), asis_way_out(frame, result))) {
		case ASIS_EXIT_DONE:
			break;
		case ASIS_EXIT_COPY_OUTCOME:
			asis_tell_surroundings();
			asis_finish(is_generator || asis_copy_outcome(asis_top_capture(), frame, result));
			break;
		case ASIS_EXIT_COPY_LATE:
			asis_tell_surroundings();
			asis_finish(!is_generator && copy_late(asis_top_capture(), frame, result));
			break;
	}
}

/* Runs at each function's first call in each request. */
static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
	zend_op_array *function = &frame->func->op_array;
	if (function->type != ZEND_USER_FUNCTION || !function->function_name || !asis_is_recording()) {
		return (zend_observer_fcall_handlers){NULL, NULL};
	}
	asis_name_closures_of(function);
	uint32_t index = asis_function_index(function);
	if (index == ASIS_NO_FUNCTION) {
		return (zend_observer_fcall_handlers){NULL, NULL};
	}
	ZEND_OP_ARRAY_EXTENSION(function, index_slot) = (void *) (uintptr_t) index;
	return (zend_observer_fcall_handlers){asis_has_secret_parameters(index) ? on_begin_with_secrets : on_begin, on_end};
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	if (!asis_is_recording()) {
		return;
	}
	/* A fiber clears `caller` just before it suspends. */
	bool suspends = from->kind == zend_ce_fiber && !zend_fiber_from_context(from)->caller;
	if (suspends || from->status == ZEND_FIBER_STATUS_DEAD) {
		asis_leave_fiber(ASIS_ADDRESS(from));
	} else {
		asis_resume_fiber(ASIS_ADDRESS(to));
	}
}

void asis_observer_startup(void)
{
	index_slot = zend_get_op_array_extension_handle("asis");
	zend_observer_fcall_register(on_first_call);
	zend_observer_fiber_switch_register(on_fiber_switch);
	pthread_atfork(NULL, NULL, on_fork);
}

void asis_observer_start_request(const char *session)
{
	if (*session && asis_start_request(asis_c_string(session))) {
		state = RECORDING;
		asis_secrets_start_over();
		asis_watch_output();
		asis_watch_compiling();
	}
}

void asis_observer_end_request(void)
{
	if (state == RECORDING) {
		asis_end_request();
	} else if (state == FORKED) {
		asis_stop_recording();
	}
	state = ASLEEP;
	asis_forget_sites();
}
