/* Runs the files that Composer's autoloader includes before any bootstrap, each as the support
 * code would load it: an outside call ends that file, and the runner goes on. */
#include "internal.h"
#include "zend_exceptions.h"

static zend_op_array *(*engine_compile)(zend_file_handle *file, int type);

/* The first outside call that ended one. */
static asis_name first_stop;

static bool is_preload(void)
{
	const zend_execute_data *includer = EG(current_execute_data);
	return !asis_fence.has_suite && includer && asis_has_opline(includer) && asis_sets_up_autoloading(includer->func)
		&& includer->opline->opcode == ZEND_INCLUDE_OR_EVAL && includer->opline->result_type == IS_UNUSED;
}

/* Only a caller of the code can catch the way in which the fence ends it. So the file runs here,
 * and the `require` is left with nothing to do. */
static zend_op_array *on_compile(zend_file_handle *file, int type)
{
	zend_op_array *code = engine_compile(file, type);
	if (!code || !is_preload()) {
		return code;
	}
	asis_fence_state outer = asis_fence;
	asis_fence.level = ASIS_FENCE_LOADING;
	asis_fence.may_unwind = true;
	asis_fence.stopped.length = 0;
	zend_hash_add_empty_element(&EG(included_files), code->filename);
	zend_execute(code, NULL);
	zend_destroy_static_vars(code);
	destroy_op_array(code);
	efree(code);
	if (asis_fence.stopped.length && EG(exception) && zend_is_unwind_exit(EG(exception))) {
		zend_clear_exception();
		first_stop = first_stop.length ? first_stop : asis_fence.stopped;
	}
	asis_fence.level = outer.level;
	asis_fence.may_unwind = outer.may_unwind;
	asis_fence.stopped = outer.stopped;
	if (EG(exception)) {
		return NULL;
	}
	zend_string *nothing = zend_string_init(ZEND_STRL(";"), false);
	code = zend_compile_string(nothing, "asis", ZEND_COMPILE_POSITION_AFTER_OPEN_TAG);
	zend_string_release(nothing);
	return code;
}

/* Once requests run, so as to come outside opcache. */
void asis_watch_preloads(void)
{
	if (!engine_compile) {
		engine_compile = zend_compile_file;
		zend_compile_file = on_compile;
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(stopped_early_signature, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

static ZEND_NAMED_FUNCTION(stopped_early)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (first_stop.length) {
		RETVAL_STRINGL(first_stop.text, first_stop.length);
	}
}

const zend_function_entry asis_preload_functions[] = {
	ASIS_FUNCTION(stopped_early)
	ZEND_FE_END
};
