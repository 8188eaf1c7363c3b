/* Tapes the calls that traced code makes on objects and closures of other code, so that replay
 * can put a double in the place of one that cannot be rebuilt. */
#include "internal.h"
#include "zend_closures.h"
#include "zend_exceptions.h"

#define DEEPEST 32
#define REMEMBERED 1024

static struct {
	const zend_execute_data *frame;
	asis_capture *capture;
	uint32_t floor;
} open_calls[DEEPEST];
uint32_t asis_open_collaborators;

/* Objects that a collaborator returned, which are collaborators in turn. A hint will do. */
static struct {
	const zend_object *object;
	const zend_class_entry *class;
} returned[REMEMBERED];

void asis_collaborators_start_over(void)
{
	asis_open_collaborators = 0;
	memset(returned, 0, sizeof returned);
}

/* The script that drives a recording is often gone by the time that tests run. */
static bool is_foreign_file(zend_string *file)
{
	return (asis_driver && zend_string_equals(file, asis_driver)) || !asis_traces_file(file);
}

bool asis_is_foreign_class(const zend_class_entry *class)
{
	return class->type == ZEND_USER_CLASS && is_foreign_file(class->info.user.filename)
		&& !(class->ce_flags & ZEND_ACC_ENUM) && !instanceof_function(class, zend_ce_throwable);
}

static bool is_foreign(zend_object *object)
{
	if (object->ce == zend_ce_closure) {
		const zend_function *function = zend_get_closure_method_def(object);
		return function->type == ZEND_USER_FUNCTION && is_foreign_file(function->op_array.filename);
	}
	return asis_is_foreign_class(object->ce);
}

static bool was_returned(const zend_object *object)
{
	return returned[object->handle % REMEMBERED].object == object && returned[object->handle % REMEMBERED].class == object->ce;
}

/* Whether the caller is a method that a traced object inherits from other code, such as a base controller's,
 * and calls what that object holds or was returned. What else a library calls is its own affair. */
static bool is_called_by_heir(const zend_object *object, const zend_execute_data *caller)
{
	zend_object *heir = Z_TYPE(caller->This) == IS_OBJECT ? Z_OBJ(caller->This) : NULL;
	if (!heir || heir->ce->type != ZEND_USER_CLASS || is_foreign_file(heir->ce->info.user.filename)) {
		return false;
	}
	for (int slot = 0; slot < heir->ce->default_properties_count; slot++) {
		if (Z_TYPE(heir->properties_table[slot]) == IS_OBJECT && Z_OBJ(heir->properties_table[slot]) == object) {
			return true;
		}
	}
	return was_returned(object);
}

static bool is_collaborator(zend_object *object)
{
	asis_identity identity = {.address = ASIS_ADDRESS(object), .kind = IS_OBJECT};
	bool is_known = was_returned(object);
	asis_capture *capture;
	for (uint32_t i = 0; !is_known && (capture = asis_open_capture(i)); i++) {
		is_known = asis_is_whole(capture) && asis_knows_node(capture, &identity);
	}
	return is_known && is_foreign(object);
}

static bool is_returned_collaborator(zend_object *object)
{
	if (!is_foreign(object)) {
		return false;
	}
	returned[object->handle % REMEMBERED].object = object;
	returned[object->handle % REMEMBERED].class = object->ce;
	return true;
}

static void put_types(asis_capture *capture, const zend_class_entry *class)
{
	asis_put_variable(capture, ASIS_VARIABLE_KIND_TYPES, "");
	if (asis_open_array(capture, ASIS_TAG_LIST, class->num_interfaces + !!class->parent)) {
		if (class->parent) {
			asis_put_class(capture, class->parent);
		}
		for (uint32_t i = 0; i < class->num_interfaces; i++) {
			asis_put_class(capture, class->interfaces[i]);
		}
		asis_close_array(capture);
	}
}

static bool is_closure_call(const zend_execute_data *frame)
{
	return ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE;
}

void asis_enter_collaborator(zend_execute_data *frame)
{
	zend_object *object = is_closure_call(frame) ? ZEND_CLOSURE_OBJECT(frame->func)
		: Z_TYPE(frame->This) == IS_OBJECT ? Z_OBJ(frame->This) : NULL;
	if (!object || asis_open_collaborators == DEEPEST || (frame->func->common.fn_flags & ZEND_ACC_GENERATOR) || asis_autoload_depth
			|| !is_foreign(object)) {
		return;
	}
	const zend_execute_data *caller = asis_user_frame(frame->prev_execute_data);
	uint32_t floor = MAX(asis_tape_floor(), 1);
	bool is_inherited = caller && is_foreign_file(caller->func->op_array.filename);
	if (!caller || (is_inherited && !is_called_by_heir(object, caller)) || !is_collaborator(object) || !asis_wants_exchange(floor)) {
		return;
	}
	asis_capture *capture = asis_start_exchange(ASIS_EXCHANGE_KIND_COLLABORATOR, floor);
	if (!capture) {
		return;
	}
	open_calls[asis_open_collaborators].frame = frame;
	open_calls[asis_open_collaborators].floor = floor;
	open_calls[asis_open_collaborators++].capture = capture;
	asis_call *call = asis_scratch(capture);
	*call = (asis_call){.frame = frame, .options = {.callee = object, .is_opaque = is_collaborator}};
	if (is_inherited) {
		asis_put_code(capture, ASIS_ITEM_VIA_PARENT);
	}
	asis_put_code(capture, ASIS_ITEM_THIS);
	asis_put_object(capture, object);
	put_types(capture, object->ce);
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(frame) && asis_has_memory(capture); i++) {
		zval *argument = asis_argument(frame, i);
		bool has_name = i < frame->func->op_array.num_args;
		asis_put_code(capture, has_name ? ASIS_ITEM_NAMED_ARGUMENT : ASIS_ITEM_ARGUMENT);
		if (has_name) {
			asis_put_text(capture, asis_string(frame->func->op_array.arg_info[i].name));
		}
		ZVAL_DEREF(argument);
		asis_put_value(capture, argument);
	}
	asis_put_nodes(capture);
}

void asis_leave_collaborator(zend_execute_data *frame, zval *result)
{
	if (open_calls[asis_open_collaborators - 1].frame != frame) {
		return;
	}
	asis_capture *capture = open_calls[--asis_open_collaborators].capture;
	asis_options(capture)->is_opaque = is_returned_collaborator;
	asis_start_outcome(capture);
	if (!CG(unclean_shutdown) && asis_has_memory(capture) && asis_copy_ending(capture, result)) {
		asis_put_nodes(capture);
		asis_put_lineages(capture);
	}
	asis_bytes name = is_closure_call(frame) ? asis_c_string("__invoke") : asis_string(frame->func->common.function_name);
	asis_end_exchange(capture, ASIS_EXCHANGE_KIND_COLLABORATOR, name, open_calls[asis_open_collaborators].floor);
}
