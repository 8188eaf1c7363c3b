/* Fences a whole run of PHPUnit or Pest that holds a file which nobody has read yet.
 *
 * The fence of an ordinary run covers the test's methods. This one also covers data providers,
 * callbacks and destructors, and PHP code cannot take it down. */
#include "asis.h"

static zend_string *confined;

/* PHPUnit's archive renames its dependencies to names that start as its own do. */
static bool is_of_runner(const zend_class_entry *class)
{
	static const char *const prefixes[] = {
		"PHPUnit", "SebastianBergmann\\", "Pest\\", "NunoMaduro\\Collision\\", "Termwind\\",
		"Symfony\\Component\\Console\\",
	};
	for (size_t i = 0; class && i < sizeof prefixes / sizeof *prefixes; i++) {
		if (!strncmp(ZSTR_VAL(class->name), prefixes[i], strlen(prefixes[i]))) {
			return true;
		}
	}
	return false;
}

/* Only the runner gets out, to write its reports: by a call in its own source, not on the file's behalf. */
asis_fence_level asis_confined_level(const zend_execute_data *call)
{
	const zend_function *caller = NULL;
	if (!confined) {
		return ASIS_FENCE_OPEN;
	}
	for (const zend_execute_data *frame = call; frame; frame = frame->prev_execute_data) {
		if (frame->func && ZEND_USER_CODE(frame->func->type)) {
			if (zend_string_equals(frame->func->op_array.filename, confined)) {
				return caller ? ASIS_FENCE_LOADING : ASIS_FENCE_CALL;
			}
			caller = caller ?: frame->func;
		}
	}
	bool is_runners = caller && is_of_runner(caller->common.scope) && !(ZEND_CALL_INFO(call) & ZEND_CALL_DYNAMIC);
	return is_runners ? ASIS_FENCE_OPEN : ASIS_FENCE_LOADING;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(confine_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, file, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Holds until the process ends. A second call has no effect. */
static ZEND_NAMED_FUNCTION(confine)
{
	zend_string *file;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_STR(file)
	ZEND_PARSE_PARAMETERS_END();
	confined = confined ?: zend_string_init(ZSTR_VAL(file), ZSTR_LEN(file), true);
}

const zend_function_entry asis_confine_functions[] = {
	ASIS_FUNCTION(confine)
	ZEND_FE_END
};
