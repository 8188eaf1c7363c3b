/* Wraps the handler of each built-in that is not pure, by the table in php-ext-shim/builtins/, so as
 * to tape its calls. An observer would not do for replay: it cannot skip a call. */
#include "internal.h"
#include "zend_extensions.h"

/* The slot of a built-in that holds its wrapper. Subclasses and closures copy it with the handler. */
static int wrapper_slot;
static zend_result (*next_post_startup)(void);

const asis_wrapper *asis_wrapper_of(const zend_function *builtin)
{
	return builtin->internal_function.reserved[wrapper_slot];
}

/* Describes a call by the first rule that holds for its arguments. */
asis_outside_call asis_wrapped_call(const asis_wrapper *wrapper, zend_execute_data *frame)
{
	const asis_rule *rule = wrapper->rules;
	while (rule->condition != ASIS_CONDITION_ALWAYS && !asis_condition_holds(rule, frame)) {
		rule++;
	}
	zend_object *receiver = Z_TYPE(frame->This) == IS_OBJECT ? Z_OBJ(frame->This) : NULL;
	return (asis_outside_call){.name = {wrapper->name, wrapper->length}, .kind = rule->kind, .rule = rule, .receiver = receiver, .frame = frame};
}

static ZEND_NAMED_FUNCTION(on_call)
{
	const asis_wrapper *wrapper = asis_wrapper_of(EX(func));
	if (UNEXPECTED(asis_hooks.call_builtin)) {
		asis_hooks.call_builtin(wrapper, INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else if (asis_is_taping()) {
		asis_outside_call call = asis_wrapped_call(wrapper, execute_data);
		asis_open_exchange(&call);
		wrapper->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		asis_close_exchange(&call, return_value);
		asis_note_bindings(&call);
	} else {
		wrapper->handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	if (Z_TYPE_P(return_value) == IS_OBJECT) {
		asis_hook_object(Z_OBJ_P(return_value));
	}
}

static bool may_be_taped(const asis_rule *rule)
{
	return rule->condition != ASIS_CONDITION_ALWAYS || rule->kind != ASIS_UNTAPED || (rule->attributes & ASIS_ATTRIBUTE_READS_DEFAULT_LOCALE);
}

/* Returns false if the table cannot be read. */
bool asis_wrap(zend_function *function)
{
	zend_internal_function *builtin = &function->internal_function;
	if (function->type != ZEND_INTERNAL_FUNCTION || !builtin->handler || builtin->handler == on_call
			|| !strncmp(ZSTR_VAL(builtin->function_name), ZEND_STRL("Asis\\Engine\\"))) {
		return true;
	}
	asis_name name;
	name.length = 0;
	asis_append_function(&name, function);
	asis_wrapper found = {.handler = builtin->handler, .length = name.length};
	found.rules = asis_builtin_rules((asis_bytes){name.text, name.length}, &found.domain);
	if (!found.rules) {
		return false;
	}
	bool is_claimed = asis_hooks.claim_builtin && asis_hooks.claim_builtin(&found, function, (asis_bytes){name.text, name.length});
	if (is_claimed || may_be_taped(found.rules)) {
		asis_wrapper *kept = memcpy(pemalloc(sizeof found + name.length + 1, true), &found, sizeof found);
		memcpy(kept->name, name.text, name.length);
		kept->name[name.length] = '\0';
		builtin->reserved[wrapper_slot] = kept;
		builtin->handler = on_call;
		/* Opcache would make the call while compiling, as of php_sapi_name(), and the tape would lack it. */
		builtin->fn_flags &= ~ZEND_ACC_COMPILE_TIME_EVAL;
	}
	return true;
}

/* For one more copy of a built-in, whose wrapper the model has. */
void asis_wrap_like(zend_function *function, const zend_function *model)
{
	asis_wrapper *wrapper = function->internal_function.reserved[wrapper_slot] = model->internal_function.reserved[wrapper_slot];
	wrapper->handler = function->internal_function.handler;
	function->internal_function.handler = on_call;
}

static bool wrap_all(HashTable *functions)
{
	zend_function *function;
	ZEND_HASH_FOREACH_PTR(functions, function) {
		if (!asis_wrap(function)) {
			return false;
		}
	} ZEND_HASH_FOREACH_END();
	return true;
}

/* Every extension has registered its functions by now. */
static zend_result after_startup(void)
{
	asis_settings_startup();
	asis_session_startup();
	bool is_whole = wrapper_slot >= 0 && wrap_all(CG(function_table));
	zend_class_entry *class;
	ZEND_HASH_FOREACH_PTR(CG(class_table), class) {
		is_whole = is_whole && wrap_all(&class->function_table) && asis_hook_class(class);
	} ZEND_HASH_FOREACH_END();
	if (!is_whole && asis_hooks.call_builtin) {
		zend_error(E_CORE_WARNING, "asis cannot put up its fence, so it will not replay");
		return FAILURE;
	}
	return next_post_startup ? next_post_startup() : SUCCESS;
}

void asis_wrappers_startup(void)
{
	wrapper_slot = zend_get_resource_handle("asis");
	next_post_startup = zend_post_startup_cb;
	zend_post_startup_cb = after_startup;
}
