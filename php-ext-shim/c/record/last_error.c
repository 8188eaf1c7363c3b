/* Tapes what PHP's last error was as a call began, for the calls that read it. Replay puts that in
 * place before the call, so an error that the code now raises takes its place. */
#include "internal.h"

bool asis_is_last_error_silenced;

static void put_key(asis_capture *capture, const char *key)
{
	asis_put_text(capture, asis_c_string(key));
}

static void put_error(asis_capture *capture)
{
	if (asis_open_array(capture, ASIS_TAG_MAP, 4)) {
		put_key(capture, "type");
		asis_put_int(capture, PG(last_error_type));
		put_key(capture, "message");
		asis_put_text(capture, asis_string(PG(last_error_message)));
		put_key(capture, "file");
		asis_put_text(capture, asis_string(PG(last_error_file)));
		put_key(capture, "line");
		asis_put_int(capture, PG(last_error_lineno));
		asis_close_array(capture);
	}
}

static void tape(uint32_t floor, bool is_earlier)
{
	floor = MAX(floor, asis_tape_floor());
	asis_capture *capture = asis_wants_exchange(floor) ? asis_start_exchange(ASIS_EXCHANGE_KIND_READ, floor) : NULL;
	if (!capture) {
		return;
	}
	asis_start_outcome(capture);
	asis_put_code(capture, ASIS_ITEM_RETURN);
	if (is_earlier) {
		put_error(capture);
	} else {
		asis_put_code(capture, ASIS_TAG_NULL);
	}
	asis_end_exchange(capture, ASIS_EXCHANGE_KIND_READ, asis_c_string("error_get_last"), floor);
}

/* As the code is about to read or clear it. A call's test collects the warnings that are not silenced,
 * and keeps them as last errors only if its tape says that they are read. */
void asis_tape_last_error(void)
{
	if (!PG(last_error_message)) {
		return;
	}
	uint32_t floor = asis_capture_depth();
	asis_capture *capture;
	for (uint32_t i = 0; (capture = asis_open_capture(i)) && !((const asis_call *) asis_scratch(capture))->saw_error; i++) {
		floor--;
	}
	tape(floor, true);
	if (floor > 1 && !asis_is_last_error_silenced) {
		tape(1, false);
	}
}
