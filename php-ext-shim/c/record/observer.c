/* Receives the engine's events for calls and fibers. Most calls are only counted here, and their endings
 * compared with the routine ones. The core hears of a share of the inputs, and of each ending that may be new. */
#include "routine.h"
#include "zend_extensions.h"
#include "zend_observer.h"
#include <pthread.h>

static enum { IDLE, RECORDING, FORKED } state;

bool asis_in_support_code;
asis_replay_hooks asis_hooks;

/* The slot in each function's run-time cache that holds a `function_note`. It is zero while the
 * function has no handlers of ours. */
static int note_slot;

typedef struct {
	/* In the core of the recorder that `epoch` stands for. */
	uint16_t index;
	/* So many more calls pass without a look at their input. */
	uint8_t calls_to_skip;
	/* As in `asis_traits`. */
	uint8_t bit : 6;
	uint8_t is_counted : 1;
	uint8_t is_traced : 1;
	uint32_t epoch : 30;
	uint32_t has_secrets : 1;
	uint32_t is_generator : 1;
} function_note;

_Static_assert(sizeof(function_note) == sizeof(void *), "must fit the slot");

/* Goes up whenever notes and open calls cease to count: with each request, recorder, fork and pause. */
static uint32_t epoch;
#define OLD_EPOCH ((1u << 30) - 2)
#define NO_EPOCH ((1u << 30) - 1)

/* These are `epoch` while the start and the end of a call may take the short path. */
static uint32_t plain_start = NO_EPOCH, plain_end = NO_EPOCH;

/* What an open call of a traced function needs at its end. It is found by the frame's address, which needs no
 * stack to be kept in step. Two open frames seldom share one, and that at worst makes a call seem new. */
typedef struct {
	uint64_t outer_callees;
	uint64_t shape;
	uint64_t epoch;
} call_note;
static call_note call_notes[1 << 12];

/* One bit for each function that the innermost traced call has called. */
static uint64_t callees;

static asis_status status;
static uint32_t *counters;
static uint32_t calls_to_check;
/* While recording is over its budget. */
static bool is_paused;

/* The slot that holds the value of `copies` at which a function's mentions were last copied. */
static int mentions_slot;
static uintptr_t copies = 1;
#define NO_MENTIONS UINTPTR_MAX

/* After anything that may have opened or closed a call in the core, or changed the state. */
static void update_status(void)
{
	status = state == RECORDING ? asis_current_status() : (asis_status){0, false};
	plain_end = state == RECORDING ? epoch : NO_EPOCH;
	plain_start = status.is_copying ? NO_EPOCH : plain_end;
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
	update_status();
}

/* Does no more than this, because most children go straight on to exec. */
static void on_fork(void)
{
	if (state == RECORDING) {
		state = FORKED;
		plain_start = plain_end = NO_EPOCH;
	}
}

static void next_epoch(void)
{
	epoch = epoch % (OLD_EPOCH - 1) + 1;
}

static void start_epoch(bool is_recording)
{
	counters = is_recording ? asis_function_counters() : NULL;
	state = counters ? RECORDING : IDLE;
	calls_to_check = ASIS_CALLS_PER_CHECK;
	is_paused = false;
	next_epoch();
	update_status();
}

bool asis_is_recording(void)
{
	if (UNEXPECTED(state == FORKED)) {
		start_epoch(asis_record_in_child());
	}
	return state == RECORDING && !asis_in_support_code;
}

static zend_always_inline function_note *note_of(const zend_execute_data *frame)
{
	return (function_note *) &frame->run_time_cache[note_slot];
}

static zend_always_inline call_note *call_note_of(const void *frame)
{
	return &call_notes[((uintptr_t) frame >> 6) % (sizeof call_notes / sizeof *call_notes)];
}

static asis_invocation invocation_of(const zend_execute_data *frame)
{
	return (asis_invocation){ASIS_ADDRESS(frame), call_note_of(frame)->shape, note_of(frame)->index};
}

/* Whether this is a call of a traced function that began in this epoch. */
static zend_always_inline bool is_followed(const zend_execute_data *frame)
{
	return note_of(frame)->epoch == epoch && note_of(frame)->is_traced && call_note_of(frame)->epoch == epoch;
}

static void take_note(const zend_execute_data *frame)
{
	asis_traits traits;
	bool is_traced = asis_meet(&frame->func->op_array, &traits);
	*note_of(frame) = (function_note){
		traits.index, traits.calls_to_skip, traits.bit, traits.is_counted, is_traced, epoch, traits.has_secrets,
		!!(frame->func->common.fn_flags & ZEND_ACC_GENERATOR),
	};
}

/* Once for each function and copy, unless the state variables that it means depend on the class called. */
static void copy_mentions(zend_execute_data *frame)
{
	void **slot = &frame->run_time_cache[mentions_slot];
	if ((uintptr_t) *slot < copies && !asis_autoload_depth) {
		bool is_constant = !frame->func->common.scope || Z_TYPE(frame->This) == IS_OBJECT;
		*slot = (void *) (!asis_copy_mentions(frame) ? NO_MENTIONS : is_constant ? copies : 0);
		update_status();
	}
}

static zend_always_inline void open_call(const zend_execute_data *frame)
{
	*call_note_of(frame) = (call_note){callees, ASIS_ANY_SHAPE, epoch};
	callees = 0;
}

/* Returns the call's own callees. */
static zend_always_inline uint64_t close_call(const zend_execute_data *frame, const function_note *note)
{
	uint64_t own = callees;
	callees = call_note_of(frame)->outer_callees | UINT64_C(1) << note->bit;
	return own;
}

/* Only this process writes the counter, and the tracer reads it. */
static zend_always_inline void count(const function_note *note)
{
	uint32_t *counter = &counters[note->index * ASIS_FUNCTION_COUNTERS];
	__atomic_store_n(counter, __atomic_load_n(counter, __ATOMIC_RELAXED) + note->is_counted, __ATOMIC_RELAXED);
}

static void look(zend_execute_data *frame)
{
	call_note_of(frame)->shape = asis_shape(frame);
	asis_invocation call = invocation_of(frame);
	asis_entry entry = asis_look(&call, &note_of(frame)->calls_to_skip);
	if (entry == ASIS_ENTRY_HASH) {
		bool is_whole;
		uint64_t hash = asis_hash_input(frame, call.shape, &is_whole);
		entry = asis_hashed(&call, hash, is_whole);
	}
	if (entry == ASIS_ENTRY_COPY) {
		copies++;
		asis_copy_given(asis_top_capture(), frame);
		asis_copied();
		asis_copy_needs_of_objects(asis_top_capture());
		update_status();
	} else if (UNEXPECTED(entry == ASIS_ENTRY_STOP)) {
		stop();
	}
}

static void begin_traced(zend_execute_data *frame, function_note *note)
{
	open_call(frame);
	if (UNEXPECTED(note->is_generator)) {
		if (!asis_generator_is_starting(frame)) {
			copies++;
			asis_generator_resume(note->index, frame);
			return update_status();
		}
		asis_retire_generator(ASIS_ADDRESS(frame));
	}
	count(note);
	if (note->calls_to_skip) {
		note->calls_to_skip--;
	} else {
		look(frame);
	}
}

static void check(void)
{
	asis_stretch stretch = asis_check();
	if (stretch == ASIS_STRETCH_STOP) {
		return stop();
	}
	calls_to_check = ASIS_CALLS_PER_CHECK;
	if (!is_paused && stretch == ASIS_STRETCH_PAUSE) {
		next_epoch();
	}
	is_paused = stretch == ASIS_STRETCH_PAUSE;
	update_status();
}

static zend_never_inline void begin_in_full(zend_execute_data *frame)
{
	if (asis_is_recording() && UNEXPECTED(!calls_to_check)) {
		check();
	}
	if (state != RECORDING || asis_in_support_code) {
		return;
	}
	function_note *note = note_of(frame);
	if (UNEXPECTED(note->epoch != epoch)) {
		take_note(frame);
	}
	calls_to_check -= note->is_traced;
	if (UNEXPECTED(asis_running_exchange)) {
		asis_enter_callback(frame, note->is_traced);
	}
	if (UNEXPECTED(note->has_secrets)) {
		asis_tell_arguments(note->is_traced ? note->index : asis_untraced_index(&frame->func->op_array), frame);
	}
	if (UNEXPECTED(is_paused)) {
		return;
	}
	if (status.is_copying) {
		asis_enter_collaborator(frame);
	}
	if (note->is_traced) {
		begin_traced(frame, note);
	}
	if (status.is_copying) {
		copy_mentions(frame);
	}
}

/* Most calls come while nothing is being copied, and need no look. */
static void on_begin(zend_execute_data *frame)
{
	function_note *note = note_of(frame);
	if (UNEXPECTED(note->epoch != plain_start || note->has_secrets || note->is_generator || asis_running_exchange || asis_in_support_code)) {
		return begin_in_full(frame);
	}
	if (!note->is_traced) {
		return;
	}
	if (UNEXPECTED(!calls_to_check || (!note->calls_to_skip && !is_paused))) {
		return begin_in_full(frame);
	}
	calls_to_check--;
	if (EXPECTED(!is_paused)) {
		note->calls_to_skip--;
		expect_ending(note->index);
		count(note);
		open_call(frame);
	}
}

/* A file that a copied call includes may use globals and constants too. */
static void on_file(zend_execute_data *frame)
{
	if (asis_is_recording() && !asis_autoload_depth && status.is_copying) {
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

/* To the nearest traced call on the same fiber. */
static void hand_up(const zend_execute_data *frame)
{
	const zend_execute_data *bottom = EG(active_fiber) ? EG(active_fiber)->stack_bottom : NULL;
	while ((frame = frame->prev_execute_data) && frame != bottom) {
		if (frame->func && frame->func->type == ZEND_USER_FUNCTION && frame->func->common.function_name && is_followed(frame)) {
			asis_invocation caller = invocation_of(frame);
			return asis_hand_up(&caller);
		}
	}
	asis_hand_up(NULL);
}

static zend_never_inline void leave(zend_execute_data *frame, zval *result, uint64_t own_callees)
{
	function_note *note = note_of(frame);
	asis_invocation call = invocation_of(frame);
	uint64_t way_out = asis_way_out(frame, result);
	switch (asis_leave(&call, way_out, own_callees)) {
		case ASIS_EXIT_ROUTINE:
			return note_routine(note->index, way_out, own_callees);
		case ASIS_EXIT_DONE:
			return update_status();
		case ASIS_EXIT_HAND_UP:
			hand_up(frame);
			return update_status();
		case ASIS_EXIT_ESCAPED:
			break;
		case ASIS_EXIT_COPY_OUTCOME:
			asis_tell_surroundings();
			asis_finish(note->is_generator || asis_copy_outcome(asis_top_capture(), frame, result));
			break;
		case ASIS_EXIT_COPY_LATE:
			asis_tell_surroundings();
			asis_finish(!note->is_generator && copy_late(asis_top_capture(), frame, result));
			break;
	}
	note->calls_to_skip = 0;
	update_status();
}

static void end_traced(zend_execute_data *frame, zval *result)
{
	function_note *note = note_of(frame);
	uint64_t own_callees = close_call(frame, note);
	if (status.awaited != ASIS_ADDRESS(frame) && is_routine(note->index, asis_way_out(frame, result), own_callees)) {
		return;
	}
	if (UNEXPECTED(note->is_generator) && asis_generator_pause(frame, result)) {
		return update_status();
	}
	leave(frame, result, own_callees);
}

static zend_never_inline void end_in_full(zend_execute_data *frame, zval *result)
{
	if (!asis_is_recording()) {
		return;
	}
	if (status.awaited == ASIS_ADDRESS(frame) || is_followed(frame)) {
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
	function_note *note = note_of(frame);
	if (UNEXPECTED(note->epoch != plain_end || (asis_open_collaborators | asis_open_callbacks) || asis_in_support_code)) {
		return end_in_full(frame, result);
	}
	if (!note->is_traced || UNEXPECTED(is_paused)) {
		return;
	}
	if (UNEXPECTED(!result || EG(exception) || status.awaited == ASIS_ADDRESS(frame) || call_note_of(frame)->epoch != note->epoch)) {
		return end_in_full(frame, result);
	}
	uint64_t own_callees = close_call(frame, note);
	if (UNEXPECTED(!is_routine(note->index, asis_way_of_return(frame, result), own_callees))) {
		leave(frame, result, own_callees);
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
	/* The engine has had no need of these, and they would come from memory one after another. */
	__builtin_prefetch(function->filename);
	__builtin_prefetch(function->function_name);
	__builtin_prefetch(function->scope);
	__builtin_prefetch(&function->num_dynamic_func_defs);
	asis_name_closures_of(function);
	take_note(frame);
	return (zend_observer_fcall_handlers){on_begin, on_end};
}

/* Makes up for a first call that came before this recorder. Frames that are open get no end event
 * unless they had a begin event, and an end is ignored if its begin was in another epoch. */
void asis_observe_late(zend_op_array *function)
{
	bool has_run = function->function_name && ZEND_MAP_PTR(function->run_time_cache) && RUN_TIME_CACHE(function)
		&& ZEND_OP_ARRAY_EXTENSION(function, zend_observer_fcall_op_array_extension);
	if (!has_run) {
		return;
	}
	asis_name_closures_of(function);
	if (!ZEND_OP_ARRAY_EXTENSION(function, note_slot)) {
		*(function_note *) &ZEND_OP_ARRAY_EXTENSION(function, note_slot) = (function_note){.epoch = OLD_EPOCH};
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
	call_note_of(from)->outer_callees = callees;
	callees = call_note_of(to)->outer_callees;
	update_status();
}

void asis_observer_startup(void)
{
	note_slot = zend_get_op_array_extension_handle("asis");
	mentions_slot = zend_get_op_array_extension_handle("asis");
	zend_observer_fcall_register(on_first_call);
	zend_observer_fiber_switch_register(on_fiber_switch);
	pthread_atfork(NULL, NULL, on_fork);
}

void asis_observer_start_request(const char *session)
{
	if (asis_start_request(asis_c_string(session))) {
		if (asis_starts_afresh()) {
			forget_routine();
			asis_functions_start_over();
		}
		start_epoch(true);
		asis_secrets_start_over();
		asis_tape_start_over();
		asis_collaborators_start_over();
		asis_watch_output();
		asis_watch_compiling();
	}
}

/* Takes up an invitation in mid-request. Returns whether the rest is recorded. */
bool asis_observer_restart(void)
{
	stop();
	asis_forget_names();
	asis_observer_start_request("");
	return state == RECORDING;
}

void asis_observer_end_request(void)
{
	if (state == RECORDING) {
		asis_end_request(ASIS_CALLS_PER_CHECK - calls_to_check);
	} else if (state == FORKED) {
		asis_stop_recording();
	}
	state = IDLE;
	update_status();
	asis_driver = NULL;
	asis_forget_names();
}
