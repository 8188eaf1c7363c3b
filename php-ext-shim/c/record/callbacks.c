/* Tapes the code that a built-in runs: how it is called, what it does and how it ends.
 * replay/suite/php/Tape/Callbacks.php runs it again. */
#include "internal.h"
#include "zend_exceptions.h"

#define DEEPEST 64
#define REMEMBERED 256

typedef enum {
	TAPED,
	/* It is not traced, and counts as part of the built-in. */
	FOREIGN,
	/* What it calls needs no word: replay runs it anyway, or cannot and has been told. */
	SETTLED,
} treatment;

static struct callback {
	const zend_execute_data *frame;
	asis_capture *exchange;
	treatment treatment;
	/* Its object, if that was copied. */
	zend_object *copied;
	uint32_t floor;
	size_t buffered;
} callbacks[DEEPEST];
uint32_t asis_open_callbacks;

/* Objects that the program has handed to a built-in, so that replay has them too. A hint will do. */
static const zend_object *kept[REMEMBERED];

void asis_callbacks_start_over(void)
{
	asis_open_callbacks = 0;
	memset(kept, 0, sizeof kept);
}

/* Looks as deep as a method lies in a list of options. Without `wanted`, it notes each object. */
static bool find_object(zval *value, const zend_object *wanted, int depth)
{
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_OBJECT && !wanted) {
		kept[Z_OBJ_HANDLE_P(value) % REMEMBERED] = Z_OBJ_P(value);
	} else if (Z_TYPE_P(value) == IS_ARRAY && depth < 2) {
		zval *entry;
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), entry) {
			if (find_object(entry, wanted, depth + 1)) {
				return true;
			}
		} ZEND_HASH_FOREACH_END();
	}
	return Z_TYPE_P(value) == IS_OBJECT && Z_OBJ_P(value) == wanted;
}

static bool find_in_arguments(const zend_execute_data *builtin, const zend_object *wanted)
{
	for (uint32_t i = 1; builtin && i <= ZEND_CALL_NUM_ARGS(builtin); i++) {
		if (find_object(ZEND_CALL_ARG(builtin, i), wanted, 0)) {
			return true;
		}
	}
	return false;
}

void asis_note_callables(const asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_KEEPS_CALLABLES)) {
		find_in_arguments(call->frame, NULL);
	}
}

static bool is_closure(const zend_execute_data *frame)
{
	return (frame->func->common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
}

static asis_bytes name_of(const zend_execute_data *frame, asis_name *name)
{
	const zend_op_array *code = &frame->func->op_array;
	name->length = 0;
	asis_append(name, is_closure(frame) ? asis_closure_name(code) : (asis_bytes){NULL, 0});
	if (!name->length) {
		asis_append_function(name, frame->func);
	}
	return (asis_bytes){name->text, name->length};
}

/* The callback's object if replay lacks it, as it does one that the built-in made. */
static zend_object *object_to_copy(const asis_call *running, const zend_execute_data *frame)
{
	zend_object *object = Z_TYPE(frame->This) == IS_OBJECT && !is_closure(frame) ? Z_OBJ(frame->This) : NULL;
	bool is_at_hand = !object || object == running->options.callee || (ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE)
		|| (kept[object->handle % REMEMBERED] == object && !(frame->func->common.fn_flags & ZEND_ACC_CTOR))
		|| find_in_arguments(running->frame, object);
	return is_at_hand ? NULL : object;
}

static asis_capture *start_entry(asis_call *running)
{
	running->has_called_back = true;
	asis_capture *capture = asis_start_exchange(ASIS_EXCHANGE_KIND_CALLBACK, running->floor);
	if (capture) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "within");
		asis_put_text(capture, asis_c_string(running->name));
	}
	return capture;
}

/* Says that traced code ran where replay cannot follow: beneath `outer`. */
static void refuse(asis_call *running, const zend_execute_data *frame, const zend_execute_data *outer)
{
	asis_name name;
	asis_capture *capture = start_entry(running);
	if (capture) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "through");
		asis_put_text(capture, name_of(outer, &name));
		asis_end_exchange(capture, ASIS_EXCHANGE_KIND_CALLBACK, name_of(frame, &name), running->floor);
	}
}

/* A closure that was handed over before the call, as an SQL function is, can be made anew if it
 * holds nothing that the rest of the program could change or see, but for an object that the call has. */
static void put_plain_variables(asis_capture *capture, const zend_op_array *code)
{
	HashTable *variables = code->static_variables ? ZEND_MAP_PTR_GET(code->static_variables_ptr) : (HashTable *) &zend_empty_array;
	const zend_string *name;
	zval *value;
	uint32_t count = 0;
	if (!variables) {
		return;
	}
	ZEND_HASH_FOREACH_VAL(variables, value) {
		if (Z_TYPE_P(value) > IS_STRING) {
			return;
		}
		count++;
	} ZEND_HASH_FOREACH_END();
	if (code->scope) {
		asis_put_code(capture, ASIS_ITEM_CLASS);
		asis_put_class(capture, code->scope);
	}
	if (code->fn_flags & ZEND_ACC_USES_THIS) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "has this");
		asis_put_code(capture, ASIS_TAG_TRUE);
	}
	asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "binds");
	if (asis_open_array(capture, ASIS_TAG_MAP, count)) {
		ZEND_HASH_FOREACH_STR_KEY_VAL(variables, name, value) {
			asis_put_text(capture, asis_string(name));
			asis_put_value(capture, value);
		} ZEND_HASH_FOREACH_END();
		asis_close_array(capture);
	}
}

static void put_start(asis_call *running, zend_execute_data *frame, zend_object *copied)
{
	bool is_first = !running->has_called_back;
	asis_capture *capture = start_entry(running);
	if (!capture) {
		return;
	}
	if (copied && is_first) {
		asis_put_lacked_by_wrapper(capture, copied);
	}
	if (copied) {
		asis_put_code(capture, ASIS_ITEM_THIS);
		asis_put_object(capture, copied);
		asis_options(capture)->omits_defaults = running->attributes & ASIS_ATTRIBUTE_MAKES_OBJECTS;
	} else if (is_closure(frame)) {
		put_plain_variables(capture, &frame->func->op_array);
	} else if (Z_TYPE(frame->This) != IS_OBJECT && Z_CE(frame->This)) {
		asis_put_code(capture, ASIS_ITEM_CLASS);
		asis_put_class(capture, Z_CE(frame->This));
	}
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
	asis_name name;
	asis_end_exchange(capture, ASIS_EXCHANGE_KIND_CALLBACK, name_of(frame, &name), running->floor);
}

static size_t buffered_bytes(void)
{
	return OG(active) ? OG(active)->buffer.used : 0;
}

/* For each function that starts while a built-in is running. */
void asis_enter_callback(zend_execute_data *frame, bool is_traced)
{
	asis_call *running = asis_scratch(asis_running_exchange);
	/* Replay raises the built-in's warnings and prints its output, so their handlers run by themselves.
	 * PHP takes the error handler off while it runs. */
	bool is_settled = (running->error_handler && !asis_error_handler()) || OG(running) || asis_autoload_depth;
	if (CG(unclean_shutdown) != running->after_fatal_error) {
		return;
	}
	for (uint32_t i = asis_open_callbacks; i-- > 0;) {
		if (callbacks[i].exchange == asis_running_exchange) {
			if (callbacks[i].treatment == FOREIGN && is_traced && !is_settled) {
				refuse(running, frame, callbacks[i].frame);
				callbacks[i].treatment = SETTLED;
			}
			return;
		}
	}
	bool is_generator = frame->func->common.fn_flags & ZEND_ACC_GENERATOR;
	if (!is_settled && ((is_traced && is_generator) || asis_open_callbacks == DEEPEST)) {
		refuse(running, frame, frame);
		is_settled = true;
	}
	if (asis_open_callbacks == DEEPEST) {
		return;
	}
	bool is_taped = !is_generator && (is_traced || (running->attributes & ASIS_ATTRIBUTE_CALLS_BACK));
	struct callback *callback = &callbacks[asis_open_callbacks++];
	*callback = (struct callback){frame, asis_running_exchange, is_settled ? SETTLED : is_taped ? TAPED : FOREIGN,
		NULL, asis_tape_floor(), buffered_bytes()};
	if (callback->treatment == TAPED) {
		put_start(running, frame, callback->copied = object_to_copy(running, frame));
		asis_set_tape_floor(running->floor);
		asis_running_exchange = running->outer;
	}
}

/* The built-in takes what the callback gives, so that is an effect. */
static void put_end(const struct callback *callback, zval *result, uint32_t floor)
{
	asis_capture *capture = asis_start_exchange(ASIS_EXCHANGE_KIND_EFFECT, floor);
	if (!capture) {
		return;
	}
	zend_object *thrown = EG(exception);
	bool exits = thrown ? zend_is_unwind_exit(thrown) || zend_is_graceful_exit(thrown) : !result;
	if (!exits && asis_has_memory(capture)) {
		asis_put_field(capture, ASIS_ITEM_NAMED_ARGUMENT, "value");
		if (thrown) {
			asis_put_object(capture, thrown);
		} else {
			ZVAL_DEREF(result);
			asis_put_value(capture, result);
		}
		if (callback->copied) {
			asis_put_field(capture, ASIS_ITEM_NAMED_ARGUMENT, "this");
			asis_put_object(capture, callback->copied);
		}
		asis_put_nodes(capture);
	}
	asis_end_exchange(capture, ASIS_EXCHANGE_KIND_EFFECT, asis_c_string(exits ? "exit" : thrown ? "throw" : "return"), floor);
}

void asis_leave_callback(zend_execute_data *frame, zval *result)
{
	const struct callback *callback = &callbacks[asis_open_callbacks - 1];
	if (callback->frame != frame) {
		return;
	}
	asis_open_callbacks--;
	if (callback->treatment != TAPED) {
		return;
	}
	asis_call *running = asis_scratch(callback->exchange);
	put_end(callback, result, running->floor);
	/* After a fatal error the built-in never ends, and the shutdown functions are no part of it. */
	if (CG(unclean_shutdown) == running->after_fatal_error) {
		asis_running_exchange = callback->exchange;
		asis_set_tape_floor(callback->floor);
		/* What the callback printed is not the built-in's. */
		running->buffered += buffered_bytes() - callback->buffered;
	}
}
