/* The extension's entry points, and the parts that each mode switches on. */
#include "probe/probe.h"
#include "ext/standard/info.h"

/* Judging is probing without the observer of calls, which slows even those that it does not follow. */
static enum { MODE_RECORD, MODE_REPLAY, MODE_JUDGE, MODE_PROBE } mode;

/* A copy, since FPM frees a setting that a pool overrides. */
static char session[MAXPATHLEN];

PHP_INI_BEGIN()
	PHP_INI_ENTRY("asis.mode", "record", PHP_INI_SYSTEM, NULL)
	PHP_INI_ENTRY("asis.session", "", PHP_INI_SYSTEM, NULL)
	PHP_INI_ENTRY("asis.root", "", PHP_INI_SYSTEM, NULL)
	PHP_INI_ENTRY("asis.vendor", "", PHP_INI_SYSTEM, NULL)
PHP_INI_END()

typedef const zend_function_entry *functions;

static void offer(const functions *groups, int type)
{
	for (; *groups; groups++) {
		zend_register_functions(NULL, *groups, NULL, type);
	}
}

static PHP_MINIT_FUNCTION(asis)
{
	REGISTER_INI_ENTRIES();
	const char *name = INI_STR("asis.mode");
	mode = !strcmp(name, "probe") ? MODE_PROBE : !strcmp(name, "judge") ? MODE_JUDGE
		: !strcmp(name, "replay") ? MODE_REPLAY : MODE_RECORD;

	asis_core_startup();
	asis_watch_autoloading();
	asis_wrappers_startup();
	asis_error_handlers_startup();
	/* Probing records too, when it carves calls out of a request. */
	if (mode == MODE_RECORD || mode == MODE_PROBE) {
		asis_observer_startup();
		asis_effects_startup();
	}
	if (mode == MODE_RECORD) {
		snprintf(session, sizeof session, "%s", INI_STR("asis.session"));
		if (!*session) {
			asis_attach_startup();
		}
		return SUCCESS;
	}
	asis_replay_startup(type, module_number);
	if (mode != MODE_REPLAY) {
		asis_coverage_startup();
		asis_incidents_startup();
		offer((functions[]){asis_incident_functions, asis_read_functions, asis_coverage_functions, NULL}, type);
		offer((functions[]){asis_digest_functions, asis_mutant_functions, NULL}, type);
	}
	if (mode == MODE_PROBE) {
		asis_survey_startup();
		asis_reach_startup();
		asis_crossings_startup();
		offer((functions[]){asis_reach_functions, asis_survey_functions, asis_crossing_functions, NULL}, type);
	}
	return SUCCESS;
}

static PHP_MSHUTDOWN_FUNCTION(asis)
{
	asis_stop_recording();
	asis_attach_shutdown();
	asis_unwatch_output();
	asis_unwatch_loading();
	asis_fence_shutdown();
	asis_own_files_shutdown();
	UNREGISTER_INI_ENTRIES();
	return SUCCESS;
}

static PHP_RINIT_FUNCTION(asis)
{
	asis_autoload_depth = 0;
	asis_forget_diagnostics();
	asis_forget_class_needs();
	asis_hook_drivers();
	if (mode == MODE_RECORD) {
		asis_observer_start_request(session);
	} else {
		asis_replay_start_request();
	}
	/* A worker waits until it runs the project's code, since its forks may have rings to make first. */
	if (mode == MODE_REPLAY) {
		asis_raise_kernel_fence();
	}
	return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(asis)
{
	asis_secrets_end_request();
	if (!asis_awaits_session()) {
		asis_request_ended();
	}
	asis_answers_end_request();
	return SUCCESS;
}

/* Runs after the last user code of a request, which RSHUTDOWN does not: session handlers and
 * stream wrappers come later. */
static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(asis)
{
	asis_observer_end_request();
	asis_forget_bindings();
	asis_error_handlers_end_request();
	return SUCCESS;
}

static PHP_MINFO_FUNCTION(asis)
{
	php_info_print_table_start();
	php_info_print_table_row(2, "asis version", ASIS_VERSION);
	php_info_print_table_end();
	DISPLAY_INI_ENTRIES();
}

/* Starting after pcntl puts our interrupt function before its own. Starting after the session's
 * extension has that shut down after ours. */
static const zend_module_dep dependencies[] = {
	ZEND_MOD_OPTIONAL("pcntl")
	ZEND_MOD_OPTIONAL("session")
	ZEND_MOD_END
};

zend_module_entry asis_module_entry = {
	STANDARD_MODULE_HEADER_EX,
	NULL,
	dependencies,
	"asis",
	NULL,
	PHP_MINIT(asis),
	PHP_MSHUTDOWN(asis),
	PHP_RINIT(asis),
	PHP_RSHUTDOWN(asis),
	PHP_MINFO(asis),
	ASIS_VERSION,
	NO_MODULE_GLOBALS,
	ZEND_MODULE_POST_ZEND_DEACTIVATE_N(asis),
	STANDARD_MODULE_PROPERTIES_EX,
};

ZEND_GET_MODULE(asis)
