/* Decides how far the fence stands around a call for which the support code has set no level.
 * It is closed, unless asis or the test runner makes the call for itself. */
#include "internal.h"
#include "SAPI.h"
#include <fnmatch.h>

typedef enum {
	FOREIGN,
	/* Projects use these too, so they act for the runner only when it calls them. */
	LIBRARY,
	RUNNER,
	/* Acts for the runner even when a test has called it. */
	AUTONOMOUS,
} author;

/* The project's root and Composer's folder, or empty strings. */
static const char *root, *vendor;

static const struct {
	asis_bytes prefix;
	author author;
} namespaces[] = {
#define NAMESPACE(prefix, author) {{prefix, sizeof prefix - 1}, author}
	/* It has asis open a sealed fixture, and starts PHP for a request. */
	NAMESPACE("Asis\\Observed", AUTONOMOUS),
	/* It takes a mutant over from another tool's bootstrap. */
	NAMESPACE("Asis\\Source\\Mutant", AUTONOMOUS),
	NAMESPACE("Asis\\", RUNNER),
	/* Loggers write as events happen, which is also in the middle of a test. */
	NAMESPACE("PHPUnit\\Event\\", AUTONOMOUS),
	NAMESPACE("PHPUnit\\", RUNNER),
	NAMESPACE("SebastianBergmann\\", RUNNER),
	/* PHPUnit's archive gives its dependencies this prefix. */
	NAMESPACE("PHPUnitPHAR\\", RUNNER),
	NAMESPACE("Pest\\", RUNNER),
	NAMESPACE("NunoMaduro\\Collision\\", RUNNER),
	NAMESPACE("ParaTest\\", RUNNER),
	NAMESPACE("Infection\\", RUNNER),
	NAMESPACE("Symfony\\Component\\Console\\", LIBRARY),
	NAMESPACE("Symfony\\Component\\Process\\", LIBRARY),
	NAMESPACE("Termwind\\", LIBRARY),
	NAMESPACE("Whoops\\", LIBRARY),
};

static bool starts_with(const zend_string *text, asis_bytes start)
{
	return ZSTR_LEN(text) >= start.length && !memcmp(ZSTR_VAL(text), start.start, start.length);
}

static const char *base_name(const zend_string *path)
{
	const char *slash = memrchr(ZSTR_VAL(path), '/', ZSTR_LEN(path));
	return slash ? slash + 1 : ZSTR_VAL(path);
}

/* The script that PHP was told to run, a file of its archive, or a command that it stands in for,
 * as the scripts in vendor/bin do. Code from `-r` or standard input has such a name too. */
static bool is_command(const zend_string *file)
{
	static char script[MAXPATHLEN];
	if (!*script && !(SG(request_info).path_translated && realpath(SG(request_info).path_translated, script))) {
		strcpy(script, "-");
	}
	const char *path = ZSTR_VAL(file) + (starts_with(file, asis_c_string("phar://")) ? strlen("phar://") : 0);
	size_t length = strlen(script);
	return (!strncmp(path, script, length) && (!path[length] || path[length] == '/')) || !strchr(base_name(file), '.');
}

/* Infection writes one for each mutant, perhaps within the project, and lowers the priority in it. */
static bool is_mutants_bootstrap(const zend_string *file)
{
	return !fnmatch("interceptor.autoload.*.infection.php", base_name(file), 0);
}

static bool lies_in(const char *folder, const zend_string *file)
{
	return starts_with(file, asis_c_string(folder)) && ZSTR_VAL(file)[strlen(folder)] == '/';
}

static bool is_installed(const zend_string *file)
{
	return !lies_in(root, file) || (*vendor && lies_in(vendor, file)) || strstr(ZSTR_VAL(file) + strlen(root), "/vendor/");
}

/* Whether it is the top level or a function of a file such as Composer's autoload_real.php. */
bool asis_sets_up_autoloading(const zend_function *code)
{
	const char *name = base_name(code->op_array.filename);
	return !strcmp(name, "autoload.php") || !strcmp(name, "autoload_real.php");
}

static author author_of(const zend_function *code)
{
	const zend_string *name = code->common.scope ? code->common.scope->name : code->common.function_name;
	for (size_t i = 0; name && i < sizeof namespaces / sizeof *namespaces; i++) {
		if (starts_with(name, namespaces[i].prefix)) {
			return namespaces[i].author;
		}
	}
	/* A suite may load the project's own commands, and with them destructors and shutdown functions. */
	bool may_be_projects = asis_fence.has_suite && (code->common.scope || (EG(flags) & EG_FLAGS_IN_SHUTDOWN));
	if (!may_be_projects && (is_command(code->op_array.filename) || (!name && is_mutants_bootstrap(code->op_array.filename)))) {
		return RUNNER;
	}
	/* A process in which no suite has started may be any tool that starts one, such as Composer. */
	bool is_of_tool = !asis_fence.has_suite && !asis_autoload_depth && is_installed(code->op_array.filename)
		&& !asis_sets_up_autoloading(code);
	return is_of_tool ? LIBRARY : FOREIGN;
}

/* Whether the code was called by the guarded test's own method, other than through an assertion. */
static bool is_called_by_test(const zend_execute_data *call)
{
	const zend_class_entry *test = asis_fence.test;
	for (const zend_execute_data *caller = call->prev_execute_data; caller; call = caller, caller = caller->prev_execute_data) {
		if (caller->func && caller->func->common.scope == test) {
			const zend_class_entry *callee = call->func ? call->func->common.scope : NULL;
			return !callee || !instanceof_function(test, callee);
		}
	}
	return false;
}

/* The code of a file that nobody has read yet may not even read. */
static bool is_called_by_unread(const zend_execute_data *call)
{
	const zend_execute_data *caller = asis_user_frame((zend_execute_data *) call);
	return caller && zend_string_equals(caller->func->op_array.filename, asis_fence.unread);
}

asis_fence_level asis_level_by_callers(const zend_execute_data *call)
{
	if (call && ((asis_fence.test && is_called_by_test(call)) || (asis_fence.unread && is_called_by_unread(call)))) {
		return ASIS_FENCE_CALL;
	}
	/* A test can hand the runner a built-in's name to call. */
	if (call && asis_fence.has_suite && call->func && call->func->type == ZEND_INTERNAL_FUNCTION
			&& (ZEND_CALL_INFO(call) & ZEND_CALL_DYNAMIC)) {
		return ASIS_FENCE_LOADING;
	}
	author outermost = FOREIGN;
	for (; call; call = call->prev_execute_data) {
		if (call->func && ZEND_USER_CODE(call->func->type)) {
			outermost = author_of(call->func);
			if (outermost == FOREIGN || outermost == AUTONOMOUS) {
				break;
			}
		}
	}
	return outermost >= RUNNER ? ASIS_FENCE_OPEN : ASIS_FENCE_LOADING;
}

/* Whether the code that runs now is the runner's or asis's, and no replayed code has called it. */
bool asis_is_runners_turn(void)
{
	const zend_execute_data *call = EG(current_execute_data), *caller = asis_user_frame(EG(current_execute_data));
	return asis_fence.level == ASIS_FENCE_OPEN && !(call && asis_fence.test && is_called_by_test(call))
		&& (!caller || author_of(caller->func) != FOREIGN);
}

void asis_callers_startup(const char *project, const char *dependencies)
{
	vendor = strdup(dependencies);
	root = strdup(project);
}
