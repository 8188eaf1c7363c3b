/* Tells the worker of each call that a replayed driver makes into the project, as it starts and as it ends.
 * What runs within such a call goes unreported, unless calls nest. replay/worker/php/Stories/ listens. */
#include "internal.h"
#include "php_output.h"
#include "zend_closures.h"
#include "zend_exceptions.h"
#include "zend_generators.h"
#include "zend_observer.h"

static zval wants, begins, ends;

/* The calls that have been reported, each with where the output stood as it began. */
static struct {
	const zend_execute_data *frame;
	const php_output_handler *buffer;
	size_t bytes;
} open_calls[64];
static uint32_t depth, deepest;

static void tell(zval *listener, uint32_t count, zval *arguments, zval *answer)
{
	zend_object *pending = EG(exception);
	const zend_op *before = EG(opline_before_exception);
	EG(exception) = NULL;
	asis_in_support_code = true;
	call_user_function(NULL, NULL, listener, answer, count, arguments);
	asis_in_support_code = false;
	if (pending) {
		zend_clear_exception();
		EG(exception) = pending;
		EG(opline_before_exception) = before;
	}
	for (uint32_t i = 0; i < count; i++) {
		zval_ptr_dtor(&arguments[i]);
	}
}

static void add_copy(zval *array, const char *key, zval *value)
{
	Z_TRY_ADDREF_P(value);
	add_assoc_zval(array, key, value);
}

static void add_object(zval *array, const char *key, zend_object *object)
{
	GC_ADDREF(object);
	add_assoc_object(array, key, object);
}

static zend_generator *generator_of(const zend_execute_data *frame)
{
	return frame->func->common.fn_flags & ZEND_ACC_GENERATOR ? (zend_generator *) frame->return_value : NULL;
}

static const zend_class_entry *called_class(const zend_execute_data *frame)
{
	bool is_method = frame->func->common.scope && frame->func->common.function_name && !(frame->func->common.fn_flags & ZEND_ACC_CLOSURE);
	return !is_method ? NULL : Z_TYPE(frame->This) == IS_OBJECT ? Z_OBJCE(frame->This) : Z_CE(frame->This);
}

static bool is_wanted(const zend_execute_data *frame)
{
	const zend_class_entry *class = called_class(frame);
	zval question[3], answer;
	ZVAL_STR_COPY(&question[0], ZEND_USER_CODE(frame->func->type) ? frame->func->op_array.filename : ZSTR_EMPTY_ALLOC());
	ZVAL_STR_COPY(&question[1], class ? class->name : ZSTR_EMPTY_ALLOC());
	ZVAL_STR_COPY(&question[2], frame->func->common.function_name ?: ZSTR_EMPTY_ALLOC());
	tell(&wants, 3, question, &answer);
	return Z_TYPE(answer) == IS_TRUE;
}

static void add_arguments(zval *call, zend_execute_data *frame)
{
	bool is_users = ZEND_USER_CODE(frame->func->type);
	uint64_t named = 0;
	uint32_t positional = is_users ? asis_named_arguments(frame, &named) : ZEND_CALL_NUM_ARGS(frame);
	zval arguments, *argument;
	array_init(&arguments);
	for (uint32_t i = 0; i < ZEND_CALL_NUM_ARGS(frame); i++) {
		argument = is_users ? asis_argument(frame, i) : ZEND_CALL_ARG(frame, i + 1);
		if (!Z_ISUNDEF_P(argument) && (i < positional || (named >> i & 1))) {
			Z_TRY_ADDREF_P(argument);
			i < positional ? zend_hash_next_index_insert(Z_ARRVAL(arguments), argument)
				: zend_hash_update(Z_ARRVAL(arguments), frame->func->op_array.arg_info[i].name, argument);
		}
	}
	if ((ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) && (frame->func->common.fn_flags & ZEND_ACC_VARIADIC)) {
		zend_hash_copy(Z_ARRVAL(arguments), frame->extra_named_params, zval_add_ref);
	}
	add_assoc_zval(call, "arguments", &arguments);
}

/* The engine drops the object of `$object->method()` if the method is static. */
static void add_site(zval *call, const zend_execute_data *frame)
{
	zend_execute_data *caller = frame->prev_execute_data;
	const zend_op *start = asis_start_of_call(frame);
	add_assoc_bool(call, "isStrict", caller && caller->func && ZEND_CALL_USES_STRICT_TYPES(caller));
	add_assoc_bool(call, "isDiscarded", start && caller->opline->result_type == IS_UNUSED);
	if (start && start->opcode == ZEND_INIT_METHOD_CALL && (frame->func->common.fn_flags & ZEND_ACC_STATIC)) {
		zval *object = start->op1_type == IS_CV ? ZEND_CALL_VAR(caller, start->op1.var) : &EG(uninitialized_zval);
		ZVAL_DEREF(object);
		add_copy(call, "through", Z_TYPE_P(object) == IS_OBJECT ? object : &EG(uninitialized_zval));
	}
}

static void describe(zval *call, zend_execute_data *frame)
{
	const zend_function *function = frame->func;
	zend_generator *generator = generator_of(frame);
	array_init(call);
	if (!function->common.function_name) {
		add_assoc_str(call, "file", zend_string_copy(function->op_array.filename));
		return;
	}
	if (generator) {
		add_object(call, "generator", &generator->std);
		add_assoc_bool(call, "isPlain", !generator->node.parent && !generator->node.children && !EG(exception)
			&& !(generator->flags & ZEND_GENERATOR_FORCED_CLOSE));
		if (!asis_generator_is_starting(frame)) {
			add_copy(call, "sent", generator->send_target ?: &EG(uninitialized_zval));
			return;
		}
	}
	asis_name name = {.length = 0};
	asis_append_function(&name, function);
	add_assoc_stringl(call, "function", name.text, name.length);
	if (function->common.fn_flags & ZEND_ACC_CLOSURE) {
		add_object(call, "closure", ZEND_CLOSURE_OBJECT(function));
	} else if (Z_TYPE(frame->This) == IS_OBJECT) {
		add_object(call, "this", Z_OBJ(frame->This));
	} else if (called_class(frame)) {
		add_assoc_str(call, "class", zend_string_copy(called_class(frame)->name));
	}
	add_arguments(call, frame);
	add_site(call, frame);
}

static asis_bytes output(void)
{
	return OG(active) ? (asis_bytes){OG(active)->buffer.data, OG(active)->buffer.used} : asis_served();
}

static void on_begin(zend_execute_data *frame)
{
	if (depth == deepest || asis_in_support_code || asis_autoload_depth || OG(running) || !is_wanted(frame)) {
		return;
	}
	zval call, answer;
	describe(&call, frame);
	tell(&begins, 1, &call, &answer);
	open_calls[depth].frame = frame;
	open_calls[depth].buffer = OG(active);
	open_calls[depth++].bytes = output().length;
}

static void on_end(zend_execute_data *frame, zval *result)
{
	if (!depth || frame != open_calls[depth - 1].frame) {
		return;
	}
	size_t first_byte = open_calls[--depth].bytes;
	if (CG(unclean_shutdown)) {
		return;
	}
	const zend_generator *generator = generator_of(frame);
	asis_bytes printed = output();
	zval ending, answer;
	array_init(&ending);
	if (OG(active) == open_calls[depth].buffer && printed.length >= first_byte) {
		add_assoc_stringl(&ending, "printed", printed.length ? printed.start + first_byte : "", printed.length - first_byte);
	}
	if (EG(exception) && instanceof_function(EG(exception)->ce, zend_ce_throwable)) {
		add_object(&ending, "thrown", EG(exception));
	} else if (!EG(exception) && result && !Z_ISUNDEF_P(result)) {
		ZVAL_DEREF(result);
		add_copy(&ending, "result", result);
		if (generator && frame->opline->opcode != ZEND_GENERATOR_RETURN && !Z_ISUNDEF(generator->key)) {
			add_copy(&ending, "key", (zval *) &generator->key);
		}
	}
	tell(&ends, 1, &ending, &answer);
}

static zend_observer_fcall_handlers on_first_call(zend_execute_data *frame)
{
	return Z_ISUNDEF(wants) ? (zend_observer_fcall_handlers){NULL, NULL} : (zend_observer_fcall_handlers){on_begin, on_end};
}

void asis_crossings_startup(void)
{
	zend_observer_fcall_register(on_first_call);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(report_crossings_signature, 0, 3, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, wants, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, begins, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, ends, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, nests, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

/* For the functions that have not been called yet, until the process ends. `wants` gets a call's file, class and name. */
static ZEND_NAMED_FUNCTION(report_crossings)
{
	zend_object *closures[3];
	bool nests = false;
	ZEND_PARSE_PARAMETERS_START(3, 4)
		Z_PARAM_OBJ(closures[0])
		Z_PARAM_OBJ(closures[1])
		Z_PARAM_OBJ(closures[2])
		Z_PARAM_OPTIONAL
		Z_PARAM_BOOL(nests)
	ZEND_PARSE_PARAMETERS_END();
	deepest = nests ? sizeof open_calls / sizeof *open_calls : 1;
	ZVAL_OBJ_COPY(&wants, closures[0]);
	ZVAL_OBJ_COPY(&begins, closures[1]);
	ZVAL_OBJ_COPY(&ends, closures[2]);
}

const zend_function_entry asis_crossing_functions[] = {
	ASIS_FUNCTION(report_crossings)
	ZEND_FE_END
};
