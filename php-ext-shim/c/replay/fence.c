/* The fence around replayed code: where it is up, what it lets run, and how it stops the rest. */
#include "internal.h"
#include "zend_exceptions.h"

asis_fence_state asis_fence;

/* It is not while a program is being recorded. */
static bool is_up;
static zend_result (*next_post_startup)(void);
static void (*engine_error)(int level, zend_string *file, const uint32_t line, zend_string *message);

asis_fence_level asis_fence_level_for(const zend_execute_data *call)
{
	asis_fence_level level = asis_fence.level;
	if (level == ASIS_FENCE_OPEN && is_up) {
		level = asis_level_by_callers(call);
	}
	return level >= ASIS_FENCE_CALL && (asis_autoload_depth || asis_in_support_code) ? ASIS_FENCE_LOADING : level;
}

bool asis_fence_permits(const asis_rule *rule, asis_fence_level level)
{
	return level == ASIS_FENCE_OPEN || rule->permission == ASIS_PERMISSION_ALWAYS
		|| (rule->permission <= ASIS_PERMISSION_IN_REQUESTS && level == ASIS_FENCE_LOADING)
		|| (rule->permission == ASIS_PERMISSION_IN_REQUESTS && level == ASIS_FENCE_REQUEST);
}

/* For an outside call that was not carried out. Returns its description. */
asis_name asis_fence_note(asis_bytes builtin, asis_bytes domain)
{
	asis_name name = {.length = 0};
	asis_append(&name, builtin);
	asis_append(&name, asis_c_string(" ("));
	asis_append(&name, domain);
	asis_append(&name, asis_c_string(")"));
	if (!asis_fence.stopped.length) {
		asis_fence.stopped = name;
	}
	return name;
}

/* The runner is done by the time of the shutdown functions, so nothing is lost if those end. */
void asis_fence_stop(asis_bytes builtin, asis_bytes domain)
{
	asis_note_departure();
	asis_name name = asis_fence_note(builtin, domain);
	if ((asis_fence.may_unwind || (EG(flags) & EG_FLAGS_IN_SHUTDOWN)) && !EG(exception)) {
		zend_throw_unwind_exit();
	} else {
		zend_throw_error(NULL, "asis stopped an outside call: %.*s", (int) name.length, name.text);
	}
}

/* PHP itself would append to whatever file the fenced code named in `error_log`. */
static void on_error(int level, zend_string *file, const uint32_t line, zend_string *message)
{
	if (asis_is_withheld(message)) {
		return;
	}
	const zend_ini_entry *log = zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("error_log"));
	if (log->modified || !asis_is_runners_turn()) {
		PG(log_errors) = false;
	}
	file = file ? asis_as_recorded(file) : NULL;
	message = asis_as_recorded(message);
	asis_note_served_error(level, message);
	engine_error(level, file, line, message);
	zend_tmp_string_release(file);
	zend_string_release(message);
}

/* After every extension has started, so that no other one's handler comes first. */
static zend_result after_startup(void)
{
	engine_error = zend_error_cb;
	zend_error_cb = on_error;
	return next_post_startup ? next_post_startup() : SUCCESS;
}

void asis_fence_startup(void)
{
	is_up = true;
	next_post_startup = zend_post_startup_cb;
	zend_post_startup_cb = after_startup;
}

void asis_fence_shutdown(void)
{
	if (zend_error_cb == on_error) {
		zend_error_cb = engine_error;
	}
}
