/* Copies each call to the outside onto the tape of the calls and the request that are open. */
#include "internal.h"

asis_capture *asis_running_exchange;

/* So many of the outermost copies get nothing, because they will hear only of the built-in that
 * is running, not of the untraced stream wrapper or session handler that it calls. */
static uint32_t tape_floor;

void asis_tape_start_over(void)
{
	asis_running_exchange = NULL;
	tape_floor = 0;
	asis_callbacks_start_over();
}

uint32_t asis_tape_floor(void)
{
	return tape_floor;
}

void asis_set_tape_floor(uint32_t floor)
{
	tape_floor = floor;
}

/* Loading code is not behaviour. */
bool asis_is_taping(void)
{
	return asis_is_recording() && !asis_autoload_depth && asis_wants_exchange(tape_floor);
}

static bool makes_date(const asis_outside_call *call)
{
	return call->receiver && asis_is_date(call->receiver->ce);
}

void asis_watch_id(const zend_object *object)
{
	asis_capture *capture;
	for (uint32_t i = 0; (capture = asis_open_capture(i)); i++) {
		asis_note_identified(capture, object->handle);
	}
}

static void watch(const asis_outside_call *call)
{
	zval *subject = ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : &EG(uninitialized_zval);
	if (asis_is(call->name, "error_get_last") || asis_is(call->name, "error_clear_last")) {
		return asis_tape_last_error();
	}
	if (Z_TYPE_P(subject) == IS_OBJECT) {
		asis_watch_id(Z_OBJ_P(subject));
	}
	if (Z_TYPE_P(subject) != IS_STRING) {
		return;
	}
	asis_bytes name = asis_string(Z_STR_P(subject));
	if (asis_has(call, ASIS_ATTRIBUTE_NAMES_CONSTANT)) {
		asis_copy_constant(name);
	} else if (asis_has(call, ASIS_ATTRIBUTE_NAMES_SETTING) && !asis_is(name, "date.timezone")) {
		asis_copy_variable(ASIS_VARIABLE_KIND_SETTING, name);
		asis_copy_request_variable(ASIS_VARIABLE_KIND_SETTING, name);
	}
}

static void put_arguments(asis_capture *capture, const asis_outside_call *call)
{
	const zend_internal_function *function = &call->frame->func->internal_function;
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(call->frame); i++) {
		zval *argument = ZEND_CALL_ARG(call->frame, i + 1);
		/* A parameter's name may mark a secret. */
		if (i < function->num_args && !(function->fn_flags & ZEND_ACC_USER_ARG_INFO)) {
			asis_put_field(capture, ASIS_ITEM_NAMED_ARGUMENT, function->arg_info[i].name);
		} else {
			asis_put_code(capture, ASIS_ITEM_ARGUMENT);
		}
		if (Z_ISREF_P(argument)) {
			asis_put_reference(capture, Z_REF_P(argument));
		} else {
			asis_put_value(capture, argument);
		}
	}
	zend_reference *bound;
	for (uint32_t i = 0; (bound = asis_binding(call, i)); i++) {
		asis_put_code(capture, ASIS_ITEM_ARGUMENT);
		asis_put_reference(capture, bound);
	}
}

void asis_open_exchange(asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_READS_DEFAULT_LOCALE)) {
		asis_copy_default_locale();
	}
	if (call->kind == ASIS_WATCHED) {
		return watch(call);
	}
	asis_capture *capture = call->capture = asis_start_exchange(call->kind, tape_floor);
	if (!capture) {
		return;
	}
	asis_call *notes = asis_scratch(capture);
	notes->frame = call->frame;
	notes->name = call->name.start;
	notes->attributes = call->rule->attributes;
	notes->after_fatal_error = CG(unclean_shutdown);
	notes->options.hides_callables = asis_has(call, ASIS_ATTRIBUTE_HIDES_CALLABLES);
	notes->options.omits_streams = true;
	asis_note_surroundings(notes);
	if (call->receiver && !makes_date(call)) {
		notes->options.callee = call->receiver;
		asis_put_code(capture, ASIS_ITEM_THIS);
		asis_put_object(capture, call->receiver);
	}
	if (call->frame && asis_has_memory(capture)) {
		put_arguments(capture, call);
		asis_put_hidden_inputs(capture, call);
		asis_note_callables(call);
	}
	asis_put_nodes(capture);
	asis_identity identity;
	while (asis_node_at(capture, call->given_nodes, &identity)) {
		call->given_nodes++;
	}
	notes->outer = asis_running_exchange;
	call->floor = notes->floor = tape_floor;
	asis_running_exchange = capture;
	tape_floor = asis_capture_depth();
}

static zval *local_variable(zend_execute_data *frame, const char *name)
{
	for (int i = 0; frame && i < frame->func->op_array.last_var; i++) {
		if (asis_is(asis_string(frame->func->op_array.vars[i]), name)) {
			return ZEND_CALL_VAR_NUM(frame, i);
		}
	}
	return NULL;
}

/* What a built-in sets besides its arguments. */
static void put_side_results(asis_capture *capture, const asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_LOADS_SESSION)) {
		asis_copy_change(capture, &(asis_variable){asis_c_string("_SESSION"), ASIS_VARIABLE_KIND_GLOBAL});
	}
	const zval *url = ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : NULL;
	if (url && Z_TYPE_P(url) == IS_STRING && !strncasecmp(Z_STRVAL_P(url), ZEND_STRL("http"))) {
		zval *headers = local_variable(asis_user_frame(call->frame), "http_response_header");
		if (headers && Z_TYPE_P(headers) == IS_ARRAY) {
			asis_put_variable(capture, ASIS_VARIABLE_KIND_LOCAL, "http_response_header");
			asis_put_value(capture, headers);
		}
	}
}

/* A built-in writes to its references, and to a hash that it feeds a file. */
static void revisit_references(asis_capture *capture, const asis_outside_call *call)
{
	asis_identity identity;
	for (uint32_t i = 0; asis_node_at(capture, i, &identity); i++) {
		bool is_passed = false;
		for (uint32_t position = 1; position <= ZEND_CALL_NUM_ARGS(call->frame); position++) {
			const zval *argument = ZEND_CALL_ARG(call->frame, position);
			bool is_written = Z_ISREF_P(argument) || (Z_TYPE_P(argument) == IS_OBJECT && asis_is_hash(Z_OBJ_P(argument)));
			is_passed |= is_written && ASIS_ADDRESS(Z_COUNTED_P(argument)) == identity.address;
		}
		zend_reference *bound;
		for (uint32_t nth = 0; (bound = asis_binding(call, nth)); nth++) {
			is_passed |= ASIS_ADDRESS(bound) == identity.address;
		}
		if (is_passed) {
			asis_revisit_node(capture, i);
		}
	}
}

static void end_exchange(const asis_outside_call *call, bool is_kept)
{
	asis_running_exchange = ((const asis_call *) asis_scratch(call->capture))->outer;
	tape_floor = call->floor;
	uint32_t floor = MAX(tape_floor, asis_has(call, ASIS_ATTRIBUTE_OUTLASTS_CALL));
	asis_end_exchange(call->capture, call->kind, call->name, is_kept ? floor : UINT32_MAX);
}

/* For one that was open only so that its callbacks are seen. */
void asis_drop_exchange(asis_outside_call *call)
{
	if (call->capture) {
		end_exchange(call, false);
	}
}

void asis_close_exchange(asis_outside_call *call, zval *result)
{
	asis_capture *capture = call->capture;
	call->result = result;
	if (!capture) {
		return;
	}
	/* A query that gives only its own object has been queued, and its place decides that of its result. */
	if (call->kind == ASIS_EXCHANGE_KIND_READ && call->rule->permission == ASIS_PERMISSION_NEVER
			&& Z_TYPE_P(result) == IS_OBJECT && Z_OBJ_P(result) == call->receiver) {
		call->kind = ASIS_EXCHANGE_KIND_EFFECT;
	}
	zval date;
	if (makes_date(call)) {
		ZVAL_OBJ(result = &date, call->receiver);
	}
	bool may_call_back = ((const asis_call *) asis_scratch(capture))->has_called_back;
	asis_start_outcome(capture);
	asis_options(capture)->omits_defaults = asis_has(call, ASIS_ATTRIBUTE_MAKES_OBJECTS) && !asis_target(call);
	asis_options(capture)->omits_streams = false;
	if (asis_has_memory(capture)) {
		asis_copy_ending(capture, result);
		if (call->frame) {
			revisit_references(capture, call);
			put_side_results(capture, call);
		}
		asis_put_nodes(capture);
		asis_put_hidden_results(capture, call);
		may_call_back |= asis_put_lacked(capture, call);
		asis_copy_output(capture);
	}
	if (call->kind == ASIS_EXCHANGE_KIND_HASH && call->is_answered) {
		asis_note_gap(capture, ASIS_GAP_REDACTED);
	}
	/* PHP itself calls session_write_close() at the end of a request, which matters only for the code that it may run. */
	end_exchange(call, asis_user_frame(EG(current_execute_data)) || may_call_back);
}

void asis_note_handler(asis_capture *capture, int phase)
{
	asis_open_note(capture);
	asis_put_code(capture, ASIS_ITEM_HANDLER);
	asis_put_int(capture, phase);
	asis_close_note(capture);
}

/* Tells the copies that get the running exchange. */
static void note_handlers(uint32_t floor, int phase)
{
	asis_capture *capture;
	for (uint32_t i = 0; i + MAX(floor, 1) < asis_capture_depth() && (capture = asis_open_capture(i)); i++) {
		asis_note_handler(capture, phase);
	}
	if (!floor && (capture = asis_request_capture())) {
		asis_note_handler(capture, phase);
	}
}

/* Replay raises a built-in's warnings again, so what the error handler does belongs on the tape. */
bool asis_interrupt_exchange(asis_interruption *interruption, const zend_execute_data *builtin)
{
	const asis_call *running = asis_running_exchange && asis_is_recording() ? asis_scratch(asis_running_exchange) : NULL;
	if (!running || running->frame != builtin) {
		return false;
	}
	*interruption = (asis_interruption){asis_running_exchange, tape_floor};
	tape_floor = running->floor;
	note_handlers(tape_floor, ASIS_HANDLER_PHASE_STARTS);
	return true;
}

void asis_resume_exchange(const asis_interruption *interruption)
{
	if (asis_is_recording() && asis_running_exchange == interruption->exchange) {
		const asis_call *running = asis_scratch(asis_running_exchange);
		note_handlers(running->floor, ASIS_HANDLER_PHASE_ENDS);
		tape_floor = interruption->floor;
	}
}
