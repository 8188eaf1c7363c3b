/* What the C files share. */
#ifndef ASIS_H
#define ASIS_H

#include "php.h"
#include "core.h"

#if PHP_VERSION_ID < 80200 || PHP_VERSION_ID >= 80600
#error "asis supports PHP 8.2 to 8.5"
#endif
#ifdef ZTS
#error "asis does not support thread-safe (ZTS) builds of PHP"
#endif

#ifndef ASIS_VERSION
#define ASIS_VERSION "unknown"
#endif

#define ASIS_ADDRESS(pointer) ((uint64_t) (uintptr_t) (pointer))

static inline asis_bytes asis_string(const zend_string *text)
{
	return (asis_bytes){ZSTR_VAL(text), ZSTR_LEN(text)};
}

static inline asis_bytes asis_c_string(const char *text)
{
	return (asis_bytes){text, strlen(text)};
}

static inline bool asis_is(asis_bytes text, const char *other)
{
	return text.length == strlen(other) && !memcmp(text.start, other, text.length);
}

/* For names, which are shorter than the table that `memmem` sets up. */
static inline bool asis_contains(asis_bytes text, const char *part)
{
	for (size_t at = 0; at + strlen(part) <= text.length; at++) {
		if (!memcmp(text.start + at, part, strlen(part))) {
			return true;
		}
	}
	return false;
}

/* The innermost frame of PHP code from `frame` outwards, or NULL. */
static inline zend_execute_data *asis_user_frame(zend_execute_data *frame)
{
	while (frame && !(frame->func && ZEND_USER_CODE(frame->func->type))) {
		frame = frame->prev_execute_data;
	}
	return frame;
}

static inline uint64_t asis_mix(uint64_t hash, uint64_t word)
{
	return ((hash << 7 | hash >> 57) ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

/* Whether a frame's opline lies in its own code. It does not while an exception unwinds, and
 * under JIT it may be stale. */
static inline bool asis_has_opline(const zend_execute_data *frame)
{
	return frame->func && ZEND_USER_CODE(frame->func->type)
		&& frame->opline >= frame->func->op_array.opcodes
		&& frame->opline < frame->func->op_array.opcodes + frame->func->op_array.last;
}

/* Whether an opcode can have a handler of ours. The others are the engine's own devices. */
static inline bool asis_is_watchable(int opcode)
{
	return opcode != ZEND_USER_OPCODE && opcode != ZEND_HANDLE_EXCEPTION && opcode != ZEND_CALL_TRAMPOLINE
		&& opcode != ZEND_OP_DATA && zend_get_opcode_name(opcode);
}

/* After `case`, the opcodes that name a static property. */
#define ASIS_ANY_STATIC_PROP \
	ZEND_FETCH_STATIC_PROP_R: case ZEND_FETCH_STATIC_PROP_W: case ZEND_FETCH_STATIC_PROP_RW: \
	case ZEND_FETCH_STATIC_PROP_IS: case ZEND_FETCH_STATIC_PROP_FUNC_ARG: case ZEND_FETCH_STATIC_PROP_UNSET: \
	case ZEND_ASSIGN_STATIC_PROP: case ZEND_ASSIGN_STATIC_PROP_OP: case ZEND_ASSIGN_STATIC_PROP_REF: \
	case ZEND_PRE_INC_STATIC_PROP: case ZEND_PRE_DEC_STATIC_PROP: case ZEND_POST_INC_STATIC_PROP: \
	case ZEND_POST_DEC_STATIC_PROP: case ZEND_ISSET_ISEMPTY_STATIC_PROP

/* A name under construction, off PHP's heap. One that does not fit is cut. */
typedef struct {
	char text[1024];
	size_t length;
} asis_name;

/* Which objects a copy names without describing them. */
typedef enum {
	ASIS_IN_FULL,
	/* Closures and the program's own objects, which the built-in will only call back. */
	ASIS_BRIEF_CALLABLES,
	/* Objects of code that is not traced: those that may become doubles, or all of them. */
	ASIS_BRIEF_COLLABORATORS,
	ASIS_BRIEF_FOREIGN,
} asis_brevity;

/* What a sampled call found on entry. It lives in the capture's scratch space. */
typedef struct {
	const zend_execute_data *frame;
	const void *buffer;
	const void *error_handler;
	/* The frame of an error handler that is running, and will not run in this call's replay. */
	const zend_execute_data *foreign_handler;
	/* An object that is only named, whatever the brevity. */
	const zend_object *callee;
	/* Of an exchange: the one that it runs within. */
	asis_capture *outer;
	/* Of an exchange: the built-in's name and attributes. */
	const char *name;
	uint32_t attributes;
	size_t buffered;
	asis_brevity brevity;
	int buffer_level;
	int error_reporting;
	/* Of an exchange: how many of the outermost copies do not get it. */
	uint32_t floor;
	uint32_t steps;
	bool is_new;
	/* Whether objects are copied without the properties that are as they were declared. */
	bool omits_defaults;
	bool has_called_back;
	bool after_fatal_error;
	bool saw_error;
	bool saw_sapi_output;
	bool yields_are_plain;
} asis_call;

_Static_assert(sizeof(asis_call) <= ASIS_SCRATCH_BYTES, "must fit the scratch space");

/* One call to the outside: of a built-in, or a property or a step of a built-in's object. */
typedef struct {
	/* A NUL follows it. */
	asis_bytes name;
	uint8_t kind;
	/* NULL for a double. */
	const asis_rule *rule;
	zend_object *receiver;
	/* Holds the arguments, if there are any. */
	zend_execute_data *frame;
	/* The rest is for tape.c. */
	asis_capture *capture;
	uint32_t floor;
	bool is_answered;
	/* Digests of the memory streams that it was given. */
	uint64_t contents, positions;
} asis_outside;

static inline bool asis_has(const asis_outside *call, uint32_t attributes)
{
	return call->rule && (call->rule->attributes & attributes);
}

/* The receiver of a method, or the first argument of a function if that is an object. */
static inline zend_object *asis_subject(const asis_outside *call)
{
	const zval *first = call->frame && ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : NULL;
	return call->receiver ?: first && Z_TYPE_P(first) == IS_OBJECT ? Z_OBJ_P(first) : NULL;
}

static inline zend_class_entry *asis_built_in_class(const zend_class_entry *class)
{
	while (class && class->type != ZEND_INTERNAL_CLASS) {
		class = class->parent;
	}
	return (zend_class_entry *) class;
}

/* An error handler that runs within a taped built-in. */
typedef struct {
	const asis_capture *exchange;
	uint32_t floor;
} asis_interruption;

/* observer.c */
/* Set while the support code answers for the outside. Nothing that it does is the program's. */
extern bool asis_backstage;
void asis_observer_startup(void);
void asis_observer_start_request(const char *session);
void asis_observer_end_request(void);
bool asis_observer_restart(void);
void asis_observe_late(zend_op_array *function);
bool asis_is_recording(void);
void asis_mention_anew(void);

/* waking.c */
void asis_waking_startup(void);
void asis_waking_shutdown(void);

/* functions.c */
uint32_t asis_function_index(const zend_op_array *function);
uint32_t asis_untraced_index(const zend_op_array *function);

/* roots.c */
zval *asis_static_variable(asis_bytes name, bool is_needed, zval **initial);
bool asis_is_as_declared(zval *value, const zval *initial);
void asis_copy_root(uint8_t kind, asis_bytes name);
void asis_copy_request_root(uint8_t kind, asis_bytes name);
void asis_copy_setting_as(const char *name, asis_bytes value);
void asis_copy_all_globals(void);
void asis_copy_change(asis_capture *capture, const asis_root *root);
void asis_copy_changes(asis_capture *capture);
void asis_put_root(asis_capture *capture, uint8_t kind, const char *name);

/* mentions.c */
bool asis_copy_mentions(zend_execute_data *frame);
void asis_each_constant(zend_ast *ast, void (*visit)(const zend_string *name, bool may_be_global));
void asis_copy_constant(asis_bytes name);
void asis_copy_named_constant(const zend_string *name, bool may_be_global);

/* class_constants.c */
bool asis_copy_class_needs(const zend_class_entry *class);
bool asis_copy_named_class_needs(const zend_string *class);
void asis_learn_class_needs(void);
void asis_touch_class_needs(void);
void asis_forget_class_needs(void);

/* platform.c */
void asis_copy_platform(asis_capture *capture);

/* error_handlers.c */
/* Whether the request being served has what its error handler did within an autoloader on its tape. */
extern bool asis_has_handlers_taped;
void asis_error_handlers_startup(void);
void asis_error_handlers_end_request(void);

/* diagnostics.c */
extern uint32_t asis_compile_depth;
bool asis_divert_diagnostic(int level, zend_string *file, zend_string *message, bool is_handled);
bool asis_is_withheld(const zend_string *message);
void asis_raise_only(const HashTable *diagnostics);
void asis_copy_diagnostics(asis_capture *capture);
void asis_forget_diagnostics(void);

/* relocation.c */
void asis_relocation_startup(int module);
void asis_relocation_start_request(const char *root);
bool asis_is_relocated(void);
zend_string *asis_as_recorded(zend_string *text);
void asis_tell_as_recorded(zval *value);
bool asis_tells_paths(asis_bytes builtin);
void asis_pass_todays_paths(zend_execute_data *call);

/* incidents.c */
/* The message or the exception that the tape is raising, as the recording had it. */
extern const void *asis_acted_out;
void asis_incidents_startup(void);
void asis_note_answer(void);
void asis_note_departure(void);

/* tape.c */
extern asis_capture *asis_running_exchange;
bool asis_is_taping(void);
uint32_t asis_tape_floor(void);
void asis_open_exchange(asis_outside *call);
void asis_close_exchange(asis_outside *call, zval *result);
void asis_drop_exchange(asis_outside *call);
void asis_set_tape_floor(uint32_t floor);
void asis_tape_start_over(void);
bool asis_interrupt_exchange(asis_interruption *interruption, const zend_execute_data *builtin);
void asis_resume_exchange(const asis_interruption *interruption);
void asis_note_handler(asis_capture *capture, int phase);

/* handles.c */
bool asis_hook_class(zend_class_entry *class);
void asis_hook_object(zend_object *object);

/* bindings.c */
void asis_note_bindings(const asis_outside *call);
zval *asis_bound_to(const zend_object *owner, uint32_t nth);
zend_reference *asis_binding(const asis_outside *call, uint32_t nth);
void asis_forget_bindings(void);

/* hidden.c */
void asis_put_hidden_inputs(asis_capture *capture, asis_outside *call);
void asis_put_hidden_results(asis_capture *capture, const asis_outside *call);
void asis_get_hidden_inputs(const asis_outside *call, zval *inputs);
void asis_act_out_hidden_results(const asis_outside *call, HashTable *results);
bool asis_ask_object(zend_object *object, zend_function *getter, zval *answer);

/* callbacks.c */
extern uint32_t asis_open_callbacks;
void asis_note_callables(const asis_outside *call);
void asis_enter_callback(zend_execute_data *frame, bool is_traced);
void asis_leave_callback(zend_execute_data *frame, zval *result);
void asis_callbacks_start_over(void);

/* ambient.c */
void asis_ambient_startup(void);
void asis_copy_settings(asis_capture *capture);
void asis_copy_default_locale(void);

/* collaborators.c */
bool asis_is_brief(const asis_call *call, zend_object *object);
void asis_enter_collaborator(zend_execute_data *frame);
void asis_leave_collaborator(zend_execute_data *frame, zval *result);
extern uint32_t asis_open_collaborators;
void asis_collaborators_start_over(void);

/* request.c */
extern const zend_string *asis_driver;
void asis_request_compiled(const zend_op_array *code, bool is_entry);
void asis_request_ended(void);

/* secrets.c */
bool asis_has_secret_parameters(uint32_t function);
void asis_tell_arguments(uint32_t function, zend_execute_data *frame);
void asis_tell_surroundings(void);
void asis_secrets_start_over(void);
void asis_secrets_end_request(void);

/* shapes.c */
uint64_t asis_shape(zend_execute_data *frame);
uint64_t asis_glance(zend_execute_data *frame, uint64_t shape, asis_sight *sight);
uint64_t asis_way_out(const zend_execute_data *frame, const zval *result);

static inline uint64_t asis_way_of_return(const zend_execute_data *frame, const zval *result)
{
	const zend_op_array *code = &frame->func->op_array;
	/* Under JIT the opline may be stale. */
	uintptr_t offset = (uintptr_t) frame->opline - (uintptr_t) code->opcodes;
	ZVAL_DEREF(result);
	return (offset < code->last * sizeof(zend_op) ? offset : 0) << 8 | Z_TYPE_P(result);
}

/* given.c */
static inline zval *asis_argument(zend_execute_data *frame, uint32_t position)
{
	const zend_op_array *function = &frame->func->op_array;
	uint32_t surplus = position < function->num_args ? 0 : function->last_var + function->T - function->num_args;
	return ZEND_CALL_VAR_NUM(frame, position + surplus);
}

void asis_copy_given(asis_capture *capture, zend_execute_data *frame);

/* call_sites.c */
uint32_t asis_named_arguments(const zend_execute_data *frame, uint64_t *named);
bool asis_arguments_are_intact(zend_execute_data *frame);

/* outcome.c */
bool asis_has_memory(asis_capture *capture);
bool asis_copy_ending(asis_capture *capture, zval *result);
bool asis_copy_outcome(asis_capture *capture, zend_execute_data *frame, zval *result);

/* generators.c */
bool asis_generator_is_starting(const zend_execute_data *frame);
void asis_generator_resume(uint32_t function, zend_execute_data *frame);
bool asis_generator_pause(zend_execute_data *frame, zval *result);

/* effects.c */
void asis_effects_startup(void);
void asis_watch_output(void);
void asis_unwatch_output(void);
const void *asis_error_handler(void);
void asis_note_surroundings(asis_call *call);
void asis_copy_output(asis_capture *capture);

/* values.c */
bool asis_keeps_key(asis_capture *capture, const zend_string *key, zend_ulong index);
void asis_put_value(asis_capture *capture, zval *value);
void asis_put_reference(asis_capture *capture, zend_reference *reference);
void asis_put_object(asis_capture *capture, zend_object *object);
void asis_put_field(asis_capture *capture, uint8_t item, const char *name);
void asis_put_nodes(asis_capture *capture);

/* objects.c */
void asis_put_class(asis_capture *capture, const zend_class_entry *class);
void asis_put_object_node(asis_capture *capture, zend_object *object);

/* dates.c */
bool asis_is_date(const zend_class_entry *class);
void asis_put_date_state(asis_capture *capture, zend_object *object);
const char *asis_default_timezone(void);

/* containers.c */
bool asis_is_container(const zend_class_entry *class);
void asis_put_container_state(asis_capture *capture, zend_object *object);

/* names.c */
void asis_append(asis_name *name, asis_bytes part);
void asis_append_function(asis_name *name, const zend_function *function);
asis_bytes asis_class_name(const zend_class_entry *class);
void asis_name_closures_of(const zend_op_array *owner);

/* loading.c */
extern uint32_t asis_autoload_depth;
void asis_watch_autoloading(void);
void asis_watch_compiling(void);
void asis_unwatch_loading(void);
void asis_report_loaded_files(void);

/* gates.c */
void asis_gates_startup(bool are_essential);
bool asis_intercept(asis_outside *call, zval *result);

/* fence.c */
/* As the level that is set, ASIS_FENCE_OPEN leaves the decision to callers.c. */
typedef enum { ASIS_FENCE_OPEN, ASIS_FENCE_LOADING, ASIS_FENCE_CALL, ASIS_FENCE_REQUEST } asis_fence_level;

typedef struct {
	asis_fence_level level;
	/* Whether a stopped call may end the code as `exit` does, because we catch that. */
	bool may_unwind;
	/* Whether the support code has begun to run the project's. */
	bool has_suite;
	/* A file whose code is fenced at the level of a call, wherever it runs. */
	zend_string *unread;
	/* The test class whose own methods are fenced at the level of a call. */
	const zend_class_entry *test;
	/* The first built-in that was stopped, if any. */
	asis_name stopped;
} asis_fence_state;

extern asis_fence_state asis_fence;
asis_fence_level asis_fence_level_for(const zend_execute_data *call);
bool asis_fence_permits(const asis_rule *rule, asis_fence_level level);
asis_name asis_fence_note(asis_bytes name, asis_bytes domain);
void asis_fence_stop(asis_bytes name, asis_bytes domain);
void asis_fence_startup(void);
void asis_fence_shutdown(void);

/* callers.c */
void asis_callers_startup(const char *project);
asis_fence_level asis_level_by_callers(const zend_execute_data *call);
bool asis_is_runners_turn(void);
bool asis_sets_up_autoloading(const zend_function *code);

/* preloads.c */
void asis_watch_preloads(void);

/* kernel.c */
void asis_raise_kernel_fence(void);

/* deputy.c */
bool asis_start_deputy(void);
bool asis_delegate(void (*work)(void *), void *context);
bool asis_starts_program(asis_bytes builtin);
void asis_start_program(zif_handler handler, INTERNAL_FUNCTION_PARAMETERS);

/* answers.c */
bool asis_answer(asis_outside *call, zval *result);
void asis_answers_end_request(void);

/* statics.c */
typedef void asis_static_visitor(void *context, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable);
void asis_each_static(asis_static_visitor *visit, void *context);
void asis_keep_new_statics(void);

/* stage.c */
void asis_stage_startup(void);
void asis_stage_start_request(void);
void asis_forget_constant(zend_execute_data *frame);

/* serve.c */
size_t asis_served_bytes(void);
void asis_note_served_error(int level, zend_string *message);

/* touches.c */
void asis_touch_operands(zend_execute_data *frame);
void asis_touch_result(zval *result);

/* engine.c */
void asis_enter_suite(void);
void asis_set_objects_apart(void);

/* survey.c */
extern bool asis_wants_names;
extern uint64_t asis_opcodes_run;
void asis_survey_startup(void);

/* reads.c */
void asis_note_read(const zend_execute_data *call);

/* reach.c */
void asis_reach_startup(void);

/* conditions.c */
bool asis_condition_holds(const asis_rule *rule, zend_execute_data *call);

/* The functions in the namespace Asis\Engine */
#define ASIS_FUNCTION(name) ZEND_NS_NAMED_FE("Asis\\Engine", name, name, name##_signature)
extern const zend_function_entry asis_engine_functions[];
extern const zend_function_entry asis_isolate_functions[];
extern const zend_function_entry asis_answer_functions[];
extern const zend_function_entry asis_static_functions[];
extern const zend_function_entry asis_stage_functions[];
extern const zend_function_entry asis_serve_functions[];
extern const zend_function_entry asis_preload_functions[];
extern const zend_function_entry asis_kernel_functions[];
extern const zend_function_entry asis_relocation_functions[];
extern const zend_function_entry asis_platform_functions[];
extern const zend_function_entry asis_incident_functions[];
extern const zend_function_entry asis_mutant_functions[];
extern const zend_function_entry asis_probe_functions[];
extern const zend_function_entry asis_survey_functions[];
extern const zend_function_entry asis_reach_functions[];
extern const zend_function_entry asis_read_functions[];
void asis_probe_startup(void);

#endif
