/* Switches replay on: fills in the recorder's hooks, and gives PHP the functions of `Asis\Engine`. */
#include "internal.h"

static bool has_level(void)
{
	return asis_fence.level != ASIS_FENCE_OPEN;
}

static bool has_tape(void)
{
	return asis_fence.level >= ASIS_FENCE_CALL;
}

/* A handler's second and third arguments are the message and the file. */
static void relocate_error(zend_execute_data *handler)
{
	asis_tell_as_recorded(asis_argument(handler, 1));
	asis_tell_as_recorded(asis_argument(handler, 2));
}

void asis_replay_startup(int type, int module)
{
	asis_hooks = (asis_replay_hooks){
		.is_replaying = has_level,
		.has_tape = has_tape,
		.claim_builtin = asis_claim_builtin,
		.call_builtin = asis_replay_builtin,
		.answer = asis_replay_member,
		.iterate = asis_replay_iterator,
		.before_autoload = asis_keep_declared_statics,
		.after_autoload = asis_keep_new_statics,
		.wants_error_handler = asis_is_relocated,
		.before_error_handler = relocate_error,
	};
	asis_fence_startup();
	asis_callers_startup(INI_STR("asis.root"), INI_STR("asis.vendor"));
	asis_setup_startup();
	asis_omissions_startup();
	asis_own_files_startup();
	asis_relocation_startup(module);
	asis_magic_constants_startup();
	const zend_function_entry *const groups[] = {
		asis_fence_functions, asis_isolate_functions, asis_answer_functions, asis_static_functions, asis_inside_functions,
		asis_setup_functions, asis_serve_functions, asis_preload_functions, asis_relocation_functions,
		asis_platform_functions, asis_kernel_functions, asis_omission_functions, asis_overlay_functions,
		asis_substitute_functions,
	};
	for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
		zend_register_functions(NULL, groups[i], NULL, type);
	}
}

void asis_replay_start_request(void)
{
	asis_setup_start_request();
	asis_statics_start_request();
	asis_overlay_start_request();
	asis_relocation_start_request(INI_STR("asis.root"));
	asis_watch_preloads();
}
