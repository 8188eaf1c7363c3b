/* The warnings and deprecations of compiling. Opcache raises them only for the request that has a
 * file compiled, and mostly keeps them from its error handler. So each request notes how it met
 * them, and replay withholds the rest. */
#include "asis.h"
#include "zend_smart_str.h"

#define MOST_NOTED 200

uint32_t asis_compile_depth;

/* Off PHP's heap, each as "file: message", and " [handled]" if the program's handler got it. */
static zend_string *noted[MOST_NOTED];
static uint32_t noted_count;

/* In the replay of a request that ran under opcache: its diagnostics, as keys. */
static const HashTable *recorded;

/* The message that is on its way past the program's handler, and whether PHP's own gets it. */
static const zend_string *diverted;
static bool is_raised;
static int handled_levels;

static zend_string *describe(const zend_string *file, const zend_string *message, bool is_handled, bool is_persistent)
{
	smart_str text = {0};
	smart_str_append_ex(&text, file, is_persistent);
	smart_str_appends_ex(&text, ": ", is_persistent);
	smart_str_append_ex(&text, message, is_persistent);
	smart_str_appends_ex(&text, is_handled ? " [handled]" : "", is_persistent);
	smart_str_0(&text);
	return text.s;
}

static void note(zend_string *diagnostic)
{
	bool is_known = false;
	for (uint32_t i = 0; i < noted_count; i++) {
		is_known |= zend_string_equals(noted[i], diagnostic);
	}
	if (is_known || noted_count == MOST_NOTED) {
		zend_string_release(diagnostic);
	} else {
		noted[noted_count++] = diagnostic;
	}
}

static bool was_met(const zend_string *file, const zend_string *message, bool is_handled)
{
	zend_string *diagnostic = describe(file, message, is_handled, false);
	bool is_found = zend_hash_exists(recorded, diagnostic);
	zend_string_release(diagnostic);
	return is_found;
}

/* Comes before the program's handler, and returns whether that is passed over. */
bool asis_divert_diagnostic(int level, zend_string *file, zend_string *message, bool is_handled)
{
	if (!asis_compile_depth || !file || (level & E_FATAL_ERRORS)) {
		return false;
	}
	if (!recorded && asis_is_recording()) {
		note(describe(file, message, is_handled, true));
	}
	if (!recorded || was_met(file, message, true)) {
		return false;
	}
	diverted = message;
	is_raised = was_met(file, message, false);
	handled_levels = EG(user_error_handler_error_reporting);
	EG(user_error_handler_error_reporting) = 0;
	return true;
}

/* Comes before PHP's own handler. */
bool asis_is_withheld(const zend_string *message)
{
	if (message != diverted) {
		return false;
	}
	diverted = NULL;
	EG(user_error_handler_error_reporting) = handled_levels;
	return !is_raised;
}

void asis_raise_only(const HashTable *diagnostics)
{
	recorded = diagnostics;
}

void asis_copy_diagnostics(asis_capture *capture)
{
	if (noted_count) {
		asis_put_root(capture, ASIS_ROOT_PHP, "diagnostics");
	}
	if (noted_count && asis_open_array(capture, ASIS_TAG_LIST, noted_count)) {
		for (uint32_t i = 0; i < noted_count; i++) {
			asis_put_text(capture, asis_string(noted[i]));
		}
		asis_close_array(capture);
	}
}

void asis_forget_diagnostics(void)
{
	asis_compile_depth = 0;
	while (noted_count) {
		zend_string_release(noted[--noted_count]);
	}
}
