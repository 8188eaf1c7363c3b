/* Copies each call to the outside onto the tape of the calls and the request that are open. */
#include "asis.h"

asis_capture *asis_running_exchange;

/* So many of the outermost copies get nothing, because they will hear only of the built-in that
 * is running, not of the stream wrapper or the session handler that it calls. */
static uint32_t tape_floor;

void asis_tape_start_over(void)
{
	asis_running_exchange = NULL;
	tape_floor = 0;
}

uint32_t asis_tape_floor(void)
{
	return tape_floor;
}

/* Loading code is not behaviour. */
bool asis_is_taping(void)
{
	return asis_is_recording() && !asis_autoload_depth && asis_wants_exchange(tape_floor);
}

/* Replay calls these back in turn, so what the callbacks do stays on the tape. */
static bool calls_back(asis_bytes name)
{
	return asis_is(name, "curl_exec") || asis_is(name, "curl_multi_exec");
}

static bool makes_date(const asis_outside *call)
{
	return call->receiver && asis_is_date(call->receiver->ce);
}

static void watch(const asis_outside *call)
{
	zval *subject = ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : &EG(uninitialized_zval);
	asis_capture *capture;
	for (uint32_t i = 0; Z_TYPE_P(subject) == IS_OBJECT && (capture = asis_open_capture(i)); i++) {
		asis_note_identified(capture, Z_OBJ_HANDLE_P(subject));
	}
	if (Z_TYPE_P(subject) != IS_STRING) {
		return;
	}
	asis_bytes name = asis_string(Z_STR_P(subject));
	if (asis_contains(call->name, "define") || asis_is(call->name, "constant")) {
		asis_copy_constant(name);
	} else if (asis_contains(call->name, "ini_") && !asis_is(name, "date.timezone")) {
		asis_copy_root(ASIS_ROOT_SETTING, name);
		asis_copy_request_root(ASIS_ROOT_SETTING, name);
	}
}

static void put_arguments(asis_capture *capture, const asis_outside *call)
{
	const zend_internal_function *function = &call->frame->func->internal_function;
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(call->frame); i++) {
		zval *argument = ZEND_CALL_ARG(call->frame, i + 1);
		/* A parameter's name may mark a secret. */
		if (i < function->num_args && !(function->fn_flags & ZEND_ACC_USER_ARG_INFO)) {
			asis_put_field(capture, ASIS_NAMED_ARGUMENT, function->arg_info[i].name);
		} else {
			asis_put_code(capture, ASIS_ARGUMENT);
		}
		if (Z_ISREF_P(argument)) {
			asis_put_reference(capture, Z_REF_P(argument));
		} else {
			asis_put_value(capture, argument);
		}
	}
	zend_reference *bound;
	for (uint32_t i = 0; (bound = asis_binding(call, i)); i++) {
		asis_put_code(capture, ASIS_ARGUMENT);
		asis_put_reference(capture, bound);
	}
}

void asis_open_exchange(asis_outside *call)
{
	if (call->kind == ASIS_WATCHED) {
		return watch(call);
	}
	asis_capture *capture = call->capture = asis_start_exchange(call->kind, tape_floor);
	if (!capture) {
		return;
	}
	asis_call *notes = asis_scratch(capture);
	notes->frame = call->frame;
	notes->calls_back = calls_back(call->name);
	notes->after_fatal_error = CG(unclean_shutdown);
	bool takes_callables = asis_contains(call->name, "setopt") || asis_contains(call->name, "handler");
	notes->brevity = takes_callables ? ASIS_BRIEF_CALLABLES : ASIS_IN_FULL;
	asis_note_surroundings(notes);
	if (call->receiver && !makes_date(call)) {
		notes->callee = call->receiver;
		asis_put_code(capture, ASIS_THIS);
		asis_put_object(capture, call->receiver);
	}
	if (call->frame && asis_has_memory(capture)) {
		put_arguments(capture, call);
	}
	asis_put_nodes(capture);
	call->outer_capture = asis_running_exchange;
	call->floor = notes->floor = tape_floor;
	asis_running_exchange = capture;
	tape_floor = notes->calls_back ? tape_floor : asis_capture_depth();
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
static void put_side_results(asis_capture *capture, const asis_outside *call)
{
	static const char *const loaders[] = {"session_start", "session_reset", "session_decode", "session_unset"};
	for (size_t i = 0; i < sizeof loaders / sizeof *loaders; i++) {
		if (asis_is(call->name, loaders[i])) {
			asis_copy_change(capture, &(asis_root){asis_c_string("_SESSION"), ASIS_ROOT_GLOBAL});
		}
	}
	const zval *url = ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : NULL;
	if (url && Z_TYPE_P(url) == IS_STRING && !strncasecmp(Z_STRVAL_P(url), ZEND_STRL("http"))) {
		zval *headers = local_variable(asis_user_frame(call->frame), "http_response_header");
		if (headers && Z_TYPE_P(headers) == IS_ARRAY) {
			asis_put_root(capture, ASIS_ROOT_LOCAL, "http_response_header");
			asis_put_value(capture, headers);
		}
	}
}

static void revisit_references(asis_capture *capture, const asis_outside *call)
{
	asis_identity identity;
	for (uint32_t i = 0; asis_node_at(capture, i, &identity); i++) {
		bool is_passed = false;
		for (uint32_t position = 1; position <= ZEND_CALL_NUM_ARGS(call->frame); position++) {
			const zval *argument = ZEND_CALL_ARG(call->frame, position);
			is_passed |= Z_ISREF_P(argument) && ASIS_ADDRESS(Z_REF_P(argument)) == identity.address;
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

void asis_close_exchange(asis_outside *call, zval *result)
{
	asis_capture *capture = call->capture;
	if (!capture) {
		return;
	}
	zval date;
	if (makes_date(call)) {
		ZVAL_OBJ(result = &date, call->receiver);
	}
	asis_start_outcome(capture);
	if (asis_has_memory(capture)) {
		asis_copy_ending(capture, result);
		if (call->frame) {
			revisit_references(capture, call);
			put_side_results(capture, call);
		}
		asis_put_nodes(capture);
		asis_copy_output(capture);
	}
	if (call->kind == ASIS_HASH && call->is_answered) {
		asis_note_gap(capture, ASIS_GAP_REDACTED);
	}
	/* PHP itself calls session_write_close() at the end of a request, but not in replay. */
	bool has_caller = asis_user_frame(EG(current_execute_data));
	asis_running_exchange = call->outer_capture;
	tape_floor = call->floor;
	asis_end_exchange(capture, call->kind, call->name, has_caller ? tape_floor : UINT32_MAX);
}

void asis_note_handler(asis_capture *capture, int phase)
{
	asis_open_note(capture);
	asis_put_code(capture, ASIS_HANDLER);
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
	note_handlers(tape_floor, ASIS_HANDLER_STARTS);
	return true;
}

void asis_resume_exchange(const asis_interruption *interruption)
{
	if (asis_is_recording() && asis_running_exchange == interruption->exchange) {
		const asis_call *running = asis_scratch(asis_running_exchange);
		note_handlers(running->floor, ASIS_HANDLER_ENDS);
		tape_floor = interruption->floor;
	}
}

/* For a function that starts while a built-in is running. */
void asis_note_callback(zend_execute_data *frame)
{
	const asis_call *running = asis_scratch(asis_running_exchange);
	bool is_direct = running->calls_back && frame->prev_execute_data == running->frame;
	asis_capture *capture = is_direct ? asis_start_exchange(ASIS_CALLBACK, tape_floor) : NULL;
	if (!capture) {
		return;
	}
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(frame); i++) {
		asis_put_code(capture, ASIS_ARGUMENT);
		asis_put_value(capture, asis_argument(frame, i));
	}
	asis_put_nodes(capture);
	const zend_op_array *code = &frame->func->op_array;
	asis_bytes label = asis_site_label(ASIS_ADDRESS(code->opcodes), code->line_start);
	asis_end_exchange(capture, ASIS_CALLBACK, label.start ? label : asis_string(code->function_name), tape_floor);
}
