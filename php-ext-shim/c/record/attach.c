/* Lets a tracer in later: a server from its next request, a CLI in the middle of its only one. */
#include "internal.h"
#include "SAPI.h"
#include "zend_closures.h"
#include <pthread.h>

static void (*next_interrupt)(zend_execute_data *frame);

/* Visits the closures too, since those made later share the run-time cache of their declaration. */
static void observe_code(zend_op_array *code)
{
	asis_observe_late(code);
	for (uint32_t i = 0; i < code->num_dynamic_func_defs; i++) {
		observe_code(code->dynamic_func_defs[i]);
	}
}

static void observe_function(zend_function *function)
{
	if (function && function->type == ZEND_USER_FUNCTION) {
		observe_code(&function->op_array);
	}
}

static void observe_functions(HashTable *functions)
{
	zend_function *function;
	ZEND_HASH_FOREACH_PTR(functions, function) {
		observe_function(function);
	} ZEND_HASH_FOREACH_END();
}

static void observe_class(zend_class_entry *class)
{
	observe_functions(&class->function_table);
#if PHP_VERSION_ID >= 80400
	zend_property_info *property;
	ZEND_HASH_FOREACH_PTR(&class->properties_info, property) {
		for (int i = 0; property->hooks && i < ZEND_PROPERTY_HOOK_COUNT; i++) {
			observe_function(property->hooks[i]);
		}
	} ZEND_HASH_FOREACH_END();
#endif
}

/* The engine asks about a function only at its first call, so those that ran before must be found. */
static void observe_all_code(void)
{
	zend_class_entry *class;
	observe_functions(EG(function_table));
	ZEND_HASH_FOREACH_PTR(EG(class_table), class) {
		if (class->type == ZEND_USER_CLASS) {
			observe_class(class);
		}
	} ZEND_HASH_FOREACH_END();

	/* A closure may have a run-time cache of its own, and outlive the file that declared it. */
	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		zend_object *object = EG(objects_store).object_buckets[handle];
		if (IS_OBJ_VALID(object) && object->ce == zend_ce_closure && !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED)) {
			observe_function((zend_function *) zend_get_closure_method_def(object));
		}
	}

	/* The code outside functions is in no table. */
	for (zend_execute_data *frame = EG(current_execute_data); frame; frame = frame->prev_execute_data) {
		if (frame->func && ZEND_USER_CODE(frame->func->type) && !frame->func->common.function_name) {
			asis_name_closures_of(&frame->func->op_array);
			observe_code(&frame->func->op_array);
		}
	}
}

/* pcntl runs the handlers of queued signals at any interrupt, even in a program that has chosen
 * to run them only where it calls pcntl_signal_dispatch(). */
static bool dispatches_signals_itself(void)
{
	zend_function *is_async = zend_hash_str_find_ptr(EG(function_table), ZEND_STRL("pcntl_async_signals"));
	if (!is_async || is_async->type != ZEND_INTERNAL_FUNCTION) {
		return false;
	}
	zval answer;
	zend_call_known_function(is_async, NULL, NULL, &answer, 0, NULL, NULL);
	return Z_TYPE(answer) == IS_FALSE;
}

static void on_interrupt(zend_execute_data *frame)
{
	bool is_ours = asis_has_invitation();
	if (is_ours && asis_observer_restart()) {
		asis_report_loaded_files();
		observe_all_code();
	}
	if (next_interrupt && !(is_ours && dispatches_signals_itself())) {
		next_interrupt(frame);
	}
}

static bool is_sapi(const char *name)
{
	return !strcmp(sapi_module.name, name);
}

void asis_attach_startup(void)
{
	if (is_sapi("fpm-fcgi") || is_sapi("apache2handler") || is_sapi("cli-server")) {
		asis_listen_as_server();
		pthread_atfork(NULL, NULL, asis_listen_in_child);
	} else if (is_sapi("cli")) {
		/* It cannot wait until a tracer comes: the JIT builds this pointer into its code at start-up. */
		next_interrupt = zend_interrupt_function;
		zend_interrupt_function = on_interrupt;
		asis_listen_as_cli(ASIS_ADDRESS(&EG(vm_interrupt)));
	}
}

void asis_attach_shutdown(void)
{
	if (zend_interrupt_function == on_interrupt) {
		zend_interrupt_function = next_interrupt;
	}
	asis_stop_listening();
}
