/* Sees what sampled calls print and the warnings that they raise. It adds no output buffer and no
 * error handler, since the program could see either. */
#include "internal.h"
#include "SAPI.h"
#include "zend_observer.h"

static size_t (*sapi_write)(const char *text, size_t length);
static int (*server_send_headers)(sapi_headers_struct *headers);
static bool is_sending_headers;

static bool is_followed(const asis_call *call)
{
	return !(call->frame->func->common.fn_flags & ZEND_ACC_GENERATOR);
}

/* FPM and CGI write the headers as they do the body. */
static int on_send_headers(sapi_headers_struct *headers)
{
	is_sending_headers = true;
	int result = server_send_headers(headers);
	is_sending_headers = false;
	return result;
}

static size_t on_sapi_write(const char *text, size_t length)
{
	if (is_sending_headers) {
		return sapi_write(text, length);
	}
	asis_capture *capture;
	for (uint32_t i = 0; asis_is_recording() && (capture = asis_open_capture(i)); i++) {
		asis_call *call = asis_scratch(capture);
		call->saw_sapi_output = true;
		asis_note_printed(capture, (asis_bytes){text, length});
	}
	asis_capture *others[] = {asis_running_exchange, asis_request_capture()};
	for (size_t i = 0; i < 2 && asis_is_recording(); i++) {
		if (others[i]) {
			((asis_call *) asis_scratch(others[i]))->saw_sapi_output = true;
			asis_note_printed(others[i], (asis_bytes){text, length});
		}
	}
	return sapi_write(text, length);
}

void asis_watch_output(void)
{
	if (!sapi_write) {
		sapi_write = sapi_module.ub_write;
		sapi_module.ub_write = on_sapi_write;
	}
	if (!server_send_headers && sapi_module.send_headers) {
		server_send_headers = sapi_module.send_headers;
		sapi_module.send_headers = on_send_headers;
	}
	/* A client that has gone ends a request in the middle of a write. */
	is_sending_headers = false;
}

void asis_unwatch_output(void)
{
	if (sapi_module.ub_write == on_sapi_write) {
		sapi_module.ub_write = sapi_write;
	}
	if (sapi_module.send_headers == on_send_headers) {
		sapi_module.send_headers = server_send_headers;
		server_send_headers = NULL;
	}
	sapi_write = NULL;
}

const void *asis_error_handler(void)
{
	return Z_TYPE(EG(user_error_handler)) >= IS_STRING ? Z_COUNTED(EG(user_error_handler)) : NULL;
}

void asis_note_surroundings(asis_call *call)
{
	call->buffer = OG(active);
	call->buffered = OG(active) ? OG(active)->buffer.used : 0;
	call->buffer_level = php_output_get_level();
	call->error_handler = asis_error_handler();
	call->error_reporting = EG(error_reporting);
}

/* Whether the output can be pieced together from what reached the SAPI and what is buffered. A
 * buffer with a chunk size, such as FPM's usual one, passes its contents on as it fills. */
static bool output_is_known(const asis_call *call, const php_output_handler *buffer)
{
	if (!buffer) {
		return true;
	}
	if (call->saw_sapi_output) {
		return call->buffer_level == 1 && zend_string_equals_literal(buffer->name, "default output handler");
	}
	return buffer->buffer.used >= call->buffered && (call->buffer_level == 1 || buffer->size == 0);
}

void asis_copy_output(asis_capture *capture)
{
	const asis_call *call = asis_scratch(capture);
	const php_output_handler *buffer = OG(active);
	if (buffer != call->buffer || php_output_get_level() != call->buffer_level) {
		asis_note_gap(capture, ASIS_GAP_OPEN_BUFFER);
	} else if (!output_is_known(call, buffer)) {
		asis_note_gap(capture, ASIS_GAP_OUTPUT);
	} else if (call->saw_error && (call->saw_sapi_output || (buffer && buffer->buffer.used > call->buffered))) {
		/* PHP's own display of the error, or an error handler's, is mixed into the output. */
		asis_note_gap(capture, ASIS_GAP_OUTPUT);
	} else {
		asis_bytes buffered = {buffer ? buffer->buffer.data : NULL, buffer ? buffer->buffer.used : 0};
		bool is_unbroken = buffer && !call->saw_sapi_output;
		if (is_unbroken) {
			buffered = (asis_bytes){buffered.start + call->buffered, buffered.length - call->buffered};
		}
		asis_put_printed(capture, buffered, is_unbroken ? 0 : call->buffered);
	}
}

static bool is_under_at_sign(const zend_execute_data *frame)
{
	if (!asis_has_opline(frame)) {
		return false;
	}
	const zend_op_array *code = &frame->func->op_array;
	uint32_t at = frame->opline - code->opcodes;
	for (uint32_t i = 0; i < (uint32_t) code->last_live_range; i++) {
		const zend_live_range *range = &code->live_range[i];
		if ((range->var & ZEND_LIVE_MASK) == ZEND_LIVE_SILENCE && range->start <= at && at < range->end) {
			return true;
		}
	}
	return false;
}

/* Whether the call itself keeps the warning from its caller. What the caller did, with `@` or
 * error_reporting(), is not the call's behaviour. */
static bool is_hidden_by(const asis_call *call, int level)
{
	if (asis_error_handler() != call->error_handler || (level & call->error_reporting & ~EG(error_reporting))) {
		return true;
	}
	for (const zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		if (is_under_at_sign(frame)) {
			return true;
		}
		if (frame == call->frame) {
			break;
		}
	}
	return false;
}

/* Loading code is not behaviour: these come up once, for whichever call loads the file. */
static bool comes_from_loading(int level)
{
	const zend_execute_data *frame = EG(current_execute_data);
	bool is_outside_functions = frame && frame->func && !frame->func->common.function_name;
	return CG(in_compilation) || asis_autoload_depth > 0 || (level == E_DEPRECATED && is_outside_functions);
}

static void note_warning(asis_capture *capture, int level, const zend_string *message)
{
	asis_open_note(capture);
	asis_put_code(capture, ASIS_ITEM_WARNING);
	asis_put_int(capture, level);
	asis_put_text(capture, asis_string(message));
	asis_close_note(capture);
}

static void on_error(int level, zend_string *file, uint32_t line, zend_string *message)
{
	asis_capture *capture;
	level &= E_ALL;
	asis_is_last_error_silenced = !(level & EG(error_reporting));
	bool is_warning = !(level & E_FATAL_ERRORS) && EG(error_handling) == EH_NORMAL && !comes_from_loading(level);
	for (uint32_t i = 0; asis_is_recording() && (capture = asis_open_capture(i)); i++) {
		asis_call *call = asis_scratch(capture);
		call->saw_error = true;
		if (is_warning && is_followed(call) && !is_hidden_by(call, level)) {
			note_warning(capture, level, message);
		}
	}
	/* Replay raises a built-in's warnings again, hidden or not. */
	if (asis_running_exchange && !asis_in_support_code) {
		asis_call *call = asis_scratch(asis_running_exchange);
		call->saw_error = true;
		if (is_warning && call->frame == EG(current_execute_data)) {
			note_warning(asis_running_exchange, level, message);
		}
	}
}

void asis_effects_startup(void)
{
	zend_observer_error_register(on_error);
}
