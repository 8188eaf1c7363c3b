/* Receives the engine's events for calls and fibers, and asks the core what to do about each. */
#include "internal.h"
#include "zend_extensions.h"
#include "zend_observer.h"
#include <pthread.h>

static enum { IDLE, RECORDING, FORKED } state;

bool asis_in_support_code;
asis_replay_hooks asis_hooks;

/* The slot in each function's run-time cache that holds a `function_note`. It is zero while the
 * function has no handlers of ours. */
static int index_slot;

typedef union {
	struct {
		/* In the core of the recorder that `epoch` stands for. */
		uint32_t index;
		/* So many more calls pass without a look at their input. */
		uint32_t calls_to_skip : 8;
		uint32_t has_secrets : 1;
		uint32_t epoch : 23;
	};
	void *slot;
} function_note;

_Static_assert(sizeof(function_note) == sizeof(void *), "must fit the slot");

/* Counts the recorders of this request from 1. A long-running CLI may see several. */
static uint32_t epoch;

/* The slot that holds the value of `copies` at which a function's mentions were last copied. */
static int mentions_slot;
static uintptr_t copies = 1;
#define NO_MENTIONS UINTPTR_MAX

/* The value of `copies` at which none was found open. */
static uintptr_t idle_since;

/* While recording is paused, being over its budget. */
static uint32_t calls_to_pass;

static bool is_copying(void)
{
	if (copies != idle_since && !asis_is_copying()) {
		idle_since = copies;
	}
	return copies != idle_since;
}

/* For a copy that was kept from what some functions mention. */
void asis_mention_anew(void)
{
	copies++;
}

static void stop(void)
{
	state = IDLE;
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
		state = asis_record_in_child() ? RECORDING : IDLE;
		/* The child's ring has heard of no function, so no call may take the short path yet. */
		epoch++;
	}
	return state == RECORDING && !asis_in_support_code;
}

static zend_always_inline function_note *note_in(const zend_op_array *function)
{
	return (function_note *) &ZEND_OP_ARRAY_EXTENSION(function, index_slot);
}

static zend_never_inline void set_index(zend_op_array *function, uint32_t index)
{
	bool has_secrets = (function->num_args || (function->fn_flags & ZEND_ACC_VARIADIC))
		&& asis_has_secret_parameters(index == ASIS_NO_FUNCTION ? asis_untraced_index(function) : index);
	*note_in(function) = (function_note){.index = index, .epoch = epoch, .has_secrets = has_secrets};
}

static zend_always_inline function_note note_of(zend_op_array *function)
{
	const function_note *note = note_in(function);
	if (UNEXPECTED(note->epoch != epoch)) {
		set_index(function, asis_function_index(function));
	}
	return *note;
}

/* Once for each function and copy, unless the state variables that it means depend on the class called. */
static zend_never_inline void copy_mentions(zend_execute_data *frame)
{
	void **slot = &ZEND_OP_ARRAY_EXTENSION(&frame->func->op_array, mentions_slot);
	if ((uintptr_t) *slot < copies && !asis_autoload_depth) {
		bool is_constant = !frame->func->common.scope || Z_TYPE(frame->This) == IS_OBJECT;
		*slot = (void *) (!asis_copy_mentions(frame) ? NO_MENTIONS : is_constant ? copies : 0);
	}
}

static zend_always_inline void obey(asis_entry entry, zend_execute_data *frame)
{
	uint64_t shape = 0;
	if (entry == ASIS_ENTRY_SHAPE) {
		entry = asis_shaped(shape = asis_shape(frame));
	}
	if (entry == ASIS_ENTRY_HASH) {
		asis_hash_extent extent;
		uint64_t hash = asis_hash_input(frame, shape, &extent);
		entry = asis_hashed(hash, extent);
	}
	if (entry == ASIS_ENTRY_COPY) {
		copies++;
		asis_copy_given(asis_top_capture(), frame);
		asis_copied();
	} else if (UNEXPECTED(entry == ASIS_ENTRY_STOP)) {
		stop();
	} else if (UNEXPECTED(entry == ASIS_ENTRY_PAUSE)) {
		calls_to_pass = ASIS_CALLS_PER_CHECK;
	} else if (entry >= ASIS_ENTRY_THROTTLE) {
		note_in(&frame->func->op_array)->calls_to_skip = entry == ASIS_ENTRY_THROTTLE_LONGER ? UINT8_MAX : ASIS_THROTTLE_CALLS - 2;
	}
}

static zend_always_inline bool pass(zend_execute_data *frame)
{
	function_note *note = note_in(&frame->func->op_array);
	if (!note->calls_to_skip || note->epoch != epoch) {
		return false;
	}
	note->calls_to_skip--;
	return asis_pass(note->index, ASIS_ADDRESS(frame));
}

static zend_always_inline void begin_traced(zend_execute_data *frame, uint32_t function)
{
	if (UNEXPECTED(frame->func->common.fn_flags & ZEND_ACC_GENERATOR)) {
		if (!asis_generator_is_starting(frame)) {
			copies++;
			asis_generator_resume(function, frame);
			return;
		}
		asis_retire_generator(ASIS_ADDRESS(frame));
	}
	if (!pass(frame)) {
		obey(asis_enter(function, ASIS_ADDRESS(frame)), frame);
	}
}

static zend_never_inline void begin_in_full(zend_execute_data *frame)
{
	if (!asis_is_recording()) {
		return;
	}
	function_note note = note_of(&frame->func->op_array);
	if (UNEXPECTED(asis_running_exchange)) {
		asis_enter_callback(frame, note.index != ASIS_NO_FUNCTION);
	}
	if (UNEXPECTED(note.has_secrets)) {
		asis_tell_arguments(note.index == ASIS_NO_FUNCTION ? asis_untraced_index(&frame->func->op_array) : note.index, frame);
	}
	if (UNEXPECTED(calls_to_pass)) {
		calls_to_pass--;
		return;
	}
	if (is_copying()) {
		asis_enter_collaborator(frame);
	}
	if (note.index != ASIS_NO_FUNCTION) {
		begin_traced(frame, note.index);
	}
	if (is_copying()) {
		copy_mentions(frame);
	}
}

/* Most calls come while nothing is being copied, and need no look. */
static void on_begin(zend_execute_data *frame)
{
	bool is_plain = state == RECORDING && !asis_in_support_code && !asis_running_exchange && !calls_to_pass
		&& copies == idle_since && !(frame->func->common.fn_flags & ZEND_ACC_GENERATOR)
		&& !note_in(&frame->func->op_array)->has_secrets;
	if (!is_plain || !pass(frame)) {
		begin_in_full(frame);
	}
}

/* A file that a copied call includes may use globals and constants too. */
static void on_file(zend_execute_data *frame)
{
	if (asis_is_recording() && !asis_autoload_depth && is_copying()) {
		asis_copy_mentions(frame);
	}
}

static zend_never_inline bool copy_late(asis_capture *capture, zend_execute_data *frame, zval *result)
{
	if (CG(unclean_shutdown) || !asis_arguments_are_intact(frame)) {
		return false;
	}
	asis_copy_given(capture, frame);
	return asis_copy_outcome(capture, frame, result);
}

static void end_traced(zend_execute_data *frame, zval *result)
{
	bool is_generator = frame->func->common.fn_flags & ZEND_ACC_GENERATOR;
	if (UNEXPECTED(is_generator) && asis_generator_pause(frame, result)) {
		return;
	}
	switch (asis_leave(ASIS_ADDRESS(frame), asis_way_out(frame, result))) {
		case ASIS_EXIT_DONE:
			return;
		case ASIS_EXIT_UNTHROTTLE:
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
	note_in(&frame->func->op_array)->calls_to_skip = 0;
}

static zend_never_inline void end_in_full(zend_execute_data *frame, zval *result)
{
	if (!asis_is_recording()) {
		return;
	}
	if (!calls_to_pass && note_of(&frame->func->op_array).index != ASIS_NO_FUNCTION) {
		end_traced(frame, result);
	}
	if (UNEXPECTED(asis_open_collaborators)) {
		asis_leave_collaborator(frame, result);
	}
	if (UNEXPECTED(asis_open_callbacks)) {
		asis_leave_callback(frame, result);
	}
}

/* Most calls return as many did before. */
static void on_end(zend_execute_data *frame, zval *result)
{
	bool is_plain = state == RECORDING && !asis_in_support_code && !(asis_open_collaborators | asis_open_callbacks)
		&& result && !EG(exception);
	if (!is_plain || !asis_leave_routinely(ASIS_ADDRESS(frame), asis_way_of_return(frame, result))) {
		end_in_full(frame, result);
	}
}

/* Runs at each function's first call in each request. Code that is not traced is followed too,
 * for the state that it reads on behalf of its callers. */
static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
	zend_op_array *function = &frame->func->op_array;
	if (!ZEND_USER_CODE(function->type) || !asis_is_recording()) {
		return (zend_observer_fcall_handlers){NULL, NULL};
	}
	if (!function->function_name) {
		return (zend_observer_fcall_handlers){on_file, NULL};
	}
	asis_name_closures_of(function);
	set_index(function, asis_function_index(function));
	return (zend_observer_fcall_handlers){on_begin, on_end};
}

/* Makes up for a first call that came before this recorder. Frames that are open get no end event
 * unless they had a begin event, and the core ignores an end whose begin it did not see. */
void asis_observe_late(zend_op_array *function)
{
	bool has_run = function->function_name && ZEND_MAP_PTR(function->run_time_cache) && RUN_TIME_CACHE(function)
		&& ZEND_OP_ARRAY_EXTENSION(function, zend_observer_fcall_op_array_extension);
	if (!has_run) {
		return;
	}
	asis_name_closures_of(function);
	if (!ZEND_OP_ARRAY_EXTENSION(function, index_slot)) {
		set_index(function, asis_function_index(function));
		zend_observer_add_begin_handler((zend_function *) function, on_begin);
		zend_observer_add_end_handler((zend_function *) function, on_end);
	}
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	if (!asis_is_recording()) {
		return;
	}
	copies++;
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
	mentions_slot = zend_get_op_array_extension_handle("asis");
	zend_observer_fcall_register(on_first_call);
	zend_observer_fiber_switch_register(on_fiber_switch);
	pthread_atfork(NULL, NULL, on_fork);
}

void asis_observer_start_request(const char *session)
{
	if (asis_start_request(asis_c_string(session))) {
		state = RECORDING;
		calls_to_pass = 0;
		asis_secrets_start_over();
		asis_tape_start_over();
		asis_collaborators_start_over();
		epoch++;
		asis_watch_output();
		asis_watch_compiling();
	}
}

/* Takes up an invitation in mid-request. Returns whether the rest is recorded. */
bool asis_observer_restart(void)
{
	stop();
	asis_forget_sites();
	asis_observer_start_request("");
	return state == RECORDING;
}

void asis_observer_end_request(void)
{
	if (state == RECORDING) {
		asis_end_request();
	} else if (state == FORKED) {
		asis_stop_recording();
	}
	state = IDLE;
	epoch = 0;
	asis_driver = NULL;
	asis_forget_sites();
}
