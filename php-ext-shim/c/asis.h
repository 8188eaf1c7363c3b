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

/* A name under construction, off PHP's heap. One that does not fit is cut. */
typedef struct {
	char text[1024];
	size_t length;
} asis_name;

/* What a sampled call found on entry. It lives in the capture's scratch space. */
typedef struct {
	const zend_execute_data *frame;
	const void *buffer;
	const void *error_handler;
	size_t buffered;
	int buffer_level;
	int error_reporting;
	uint32_t steps;
	bool is_new;
	bool after_fatal_error;
	bool saw_error;
	bool saw_sapi_output;
	bool yields_are_plain;
} asis_call;

_Static_assert(sizeof(asis_call) <= ASIS_SCRATCH_BYTES, "must fit the scratch space");

/* observer.c */
void asis_observer_startup(void);
void asis_observer_start_request(const char *session);
void asis_observer_end_request(void);
bool asis_observer_restart(void);
void asis_observe_late(zend_op_array *function);
bool asis_is_recording(void);

/* waking.c */
void asis_waking_startup(void);
void asis_waking_shutdown(void);

/* functions.c */
uint32_t asis_function_index(const zend_op_array *function);

/* secrets.c */
bool asis_has_secret_parameters(uint32_t function);
void asis_tell_arguments(uint32_t function, zend_execute_data *frame);
void asis_tell_surroundings(void);
void asis_secrets_start_over(void);
void asis_secrets_end_request(void);

/* shapes.c */
uint64_t asis_shape(zend_execute_data *frame);
uint64_t asis_glance(zend_execute_data *frame, bool *is_whole);
uint64_t asis_way_out(const zend_execute_data *frame, const zval *result);

/* given.c */
zval *asis_argument(zend_execute_data *frame, uint32_t position);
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
void asis_note_surroundings(asis_call *call);
void asis_copy_output(asis_capture *capture);

/* values.c */
void asis_put_text(asis_capture *capture, asis_bytes text);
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

/* fence.c */
typedef enum { ASIS_FENCE_OPEN, ASIS_FENCE_LOADING, ASIS_FENCE_CALL } asis_fence_level;

typedef struct {
	asis_fence_level level;
	/* Whether a stopped call may end the code as `exit` does, because we catch that. */
	bool may_unwind;
	/* The test class whose own methods are fenced at the level of a call. */
	const zend_class_entry *test;
	/* The first built-in that was stopped, if any. */
	asis_name stopped;
} asis_fence_state;

extern asis_fence_state asis_fence;
void asis_fence_startup(void);
void asis_fence_shutdown(void);

/* conditions.c */
bool asis_condition_holds(const asis_rule *rule, zend_execute_data *call);

/* engine.c, isolate.c and probe.c: the functions in the namespace Asis\Engine */
#define ASIS_FUNCTION(name) ZEND_NS_NAMED_FE("Asis\\Engine", name, name, name##_signature)
extern const zend_function_entry asis_engine_functions[];
extern const zend_function_entry asis_isolate_functions[];
extern const zend_function_entry asis_probe_functions[];
void asis_probe_startup(void);

#endif
