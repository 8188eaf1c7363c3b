/* The warnings and deprecations of compiling. Opcache raises them only for the request that has a
 * file compiled, and mostly keeps them from its error handler. So each request notes how it met
 * them, and replay withholds the rest. */
#include "internal.h"
#include "zend_smart_str.h"

#define MOST_NOTED 200

uint32_t asis_compile_depth;

/* Off PHP's heap, each as "file: message", and " [handled]" if the program's handler got it. */
static zend_string *noted[MOST_NOTED];
static uint32_t noted_count;

zend_string *asis_describe_diagnostic(const zend_string *file, const zend_string *message, bool is_handled, bool is_persistent)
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

/* Comes before the program's handler, and returns whether that is passed over. */
bool asis_divert_diagnostic(int level, zend_string *file, zend_string *message, bool is_handled)
{
	if (!asis_compile_depth || !file || (level & E_FATAL_ERRORS)) {
		return false;
	}
	if (asis_hooks.divert_diagnostic) {
		return asis_hooks.divert_diagnostic(file, message);
	}
	if (asis_is_recording()) {
		note(asis_describe_diagnostic(file, message, is_handled, true));
	}
	return false;
}

void asis_copy_diagnostics(asis_capture *capture)
{
	if (noted_count) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "diagnostics");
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
