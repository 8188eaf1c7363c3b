/* Withholds the warnings and deprecations of compiling that the recorded request did not meet. */
#include "internal.h"

/* In the replay of a request that ran under opcache: its diagnostics, as keys. */
static const HashTable *recorded;

/* The message that is on its way past the program's handler, and whether PHP's own gets it. */
static const zend_string *diverted;
static bool is_raised;
static int handled_levels;

static bool was_met(const zend_string *file, const zend_string *message, bool is_handled)
{
	zend_string *diagnostic = asis_describe_diagnostic(file, message, is_handled, false);
	bool is_found = zend_hash_exists(recorded, diagnostic);
	zend_string_release(diagnostic);
	return is_found;
}

static bool divert(const zend_string *file, const zend_string *message)
{
	if (was_met(file, message, true)) {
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
	asis_hooks.divert_diagnostic = diagnostics ? divert : NULL;
}
