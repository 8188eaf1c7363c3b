/* Copies what a call is given: its receiver, and its arguments as passed. */
#include "internal.h"

static bool is_overridden(const zend_function *function, const zend_class_entry *called)
{
	if (called == function->common.scope) {
		return false;
	}
	const zend_function *found = zend_hash_find_ptr_lc(&called->function_table, function->common.function_name);
#if PHP_VERSION_ID >= 80400
	if (function->common.prop_info) {
		const char *name = zend_get_unmangled_property_name(function->common.prop_info->name);
		const zend_property_info *property = zend_hash_str_find_ptr(&called->properties_info, name, strlen(name));
		found = property && property->hooks ? property->hooks[function->common.num_args ? ZEND_PROPERTY_HOOK_SET : ZEND_PROPERTY_HOOK_GET] : NULL;
	}
#endif
	return found && found->common.scope != function->common.scope;
}

/* Whether the object is being made, as opposed to a method calling its own constructor again. */
static bool is_new(const zend_execute_data *frame)
{
	const zend_execute_data *caller = frame->prev_execute_data;
	if (!zend_string_equals_literal_ci(frame->func->common.function_name, "__construct")) {
		return false;
	}
	return !caller || Z_TYPE(caller->This) != IS_OBJECT || Z_OBJ(caller->This) != Z_OBJ(frame->This);
}

static void copy_receiver(asis_capture *capture, zend_execute_data *frame, asis_call *call)
{
	bool has_this = Z_TYPE(frame->This) == IS_OBJECT;
	const zend_class_entry *called = has_this ? Z_OBJCE(frame->This) : Z_CE(frame->This);
	if (!frame->func->common.scope || !called) {
		return;
	}
	if (is_overridden(frame->func, called)) {
		asis_put_code(capture, ASIS_ITEM_VIA_PARENT);
	} else {
		call->is_new = has_this && is_new(frame);
	}
	if (has_this && !call->is_new) {
		asis_put_code(capture, ASIS_ITEM_THIS);
		asis_put_object(capture, Z_OBJ(frame->This));
	} else {
		asis_put_code(capture, ASIS_ITEM_CLASS);
		asis_put_class(capture, called);
	}
}

static void copy_argument(asis_capture *capture, zval *argument, const zend_string *name)
{
	asis_put_code(capture, name ? ASIS_ITEM_NAMED_ARGUMENT : ASIS_ITEM_ARGUMENT);
	if (name) {
		asis_put_text(capture, asis_string(name));
	}
	if (Z_ISREF_P(argument)) {
		asis_put_reference(capture, Z_REF_P(argument));
	} else {
		asis_put_value(capture, argument);
	}
}

static void copy_arguments(asis_capture *capture, zend_execute_data *frame)
{
	const zend_op_array *function = &frame->func->op_array;
	uint64_t named = 0;
	uint32_t positional = asis_named_arguments(frame, &named);
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(frame); i++) {
		if (i < positional) {
			copy_argument(capture, asis_argument(frame, i), NULL);
		} else if (named >> i & 1) {
			copy_argument(capture, asis_argument(frame, i), function->arg_info[i].name);
		}
	}
	/* __call and __callStatic get these in their array of arguments, and are not variadic. */
	if ((ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) && (function->fn_flags & ZEND_ACC_VARIADIC)) {
		zend_string *name;
		zval *argument;
		ZEND_HASH_FOREACH_STR_KEY_VAL(frame->extra_named_params, name, argument) {
			copy_argument(capture, argument, name);
		} ZEND_HASH_FOREACH_END();
	}
}

void asis_copy_given(asis_capture *capture, zend_execute_data *frame)
{
	asis_call *call = asis_scratch(capture);
	call->frame = frame;
	call->after_fatal_error = CG(unclean_shutdown);
	call->yields_are_plain = true;
	asis_note_surroundings(call);
	if (!asis_has_memory(capture)) {
		return;
	}

	const zend_execute_data *caller = frame->prev_execute_data;
	if (frame->func->common.fn_flags & ZEND_ACC_GENERATOR) {
		asis_note_gap(capture, ASIS_GAP_GENERATOR);
	} else if (caller && caller->func && ZEND_CALL_USES_STRICT_TYPES(caller)) {
		asis_put_code(capture, ASIS_ITEM_STRICT);
	}
	asis_options(capture)->is_of_arguments = true;
	copy_receiver(capture, frame, call);
	copy_arguments(capture, frame);
	asis_copy_settings(capture);
	asis_put_nodes(capture);
	asis_options(capture)->is_of_arguments = false;
}
