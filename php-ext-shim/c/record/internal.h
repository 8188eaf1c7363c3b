/* What the files of this folder share with each other alone. */
#ifndef ASIS_RECORD_INTERNAL_H
#define ASIS_RECORD_INTERNAL_H

#include "record.h"

/* The paths of every call read these without a detour through the table of offsets. */
#pragma GCC visibility push(hidden)

/* What a sampled call found on entry. It lives in the capture's scratch space. */
typedef struct {
	asis_copy_options options;
	const zend_execute_data *frame;
	const void *buffer;
	const void *error_handler;
	size_t buffered;
	/* Of an exchange: the one that it runs within. */
	asis_capture *outer;
	/* Of an exchange: the built-in's name and attributes. */
	const char *name;
	uint32_t attributes;
	int buffer_level;
	int error_reporting;
	/* Of an exchange: how many of the outermost copies do not get it. */
	uint32_t floor;
	uint32_t steps;
	bool is_new;
	bool has_called_back;
	bool after_fatal_error;
	bool saw_error;
	bool saw_sapi_output;
	bool yields_are_plain;
} asis_call;

_Static_assert(sizeof(asis_call) <= ASIS_SCRATCH_BYTES, "must fit the scratch space");

/* An error handler that runs within a taped built-in. */
typedef struct {
	const asis_capture *exchange;
	uint32_t floor;
} asis_interruption;

static inline uint64_t asis_way_of_return(const zend_execute_data *frame, const zval *result)
{
	const zend_op_array *code = &frame->func->op_array;
	/* Under JIT the opline may be stale. */
	uintptr_t offset = (uintptr_t) frame->opline - (uintptr_t) code->opcodes;
	ZVAL_DEREF(result);
	return (offset < code->last * sizeof(zend_op) ? offset : 0) << 8 | Z_TYPE_P(result);
}

static inline bool asis_is_replaying(void)
{
	return asis_hooks.is_replaying && asis_hooks.is_replaying();
}

/* callbacks.c */
extern uint32_t asis_open_callbacks;
void asis_callbacks_start_over(void);
void asis_note_callables(const asis_outside_call *call);
void asis_enter_callback(zend_execute_data *frame, bool is_traced);
void asis_leave_callback(zend_execute_data *frame, zval *result);

/* collaborators.c */
extern uint32_t asis_open_collaborators;
void asis_collaborators_start_over(void);
bool asis_is_foreign_class(const zend_class_entry *class);
void asis_enter_collaborator(zend_execute_data *frame);
void asis_leave_collaborator(zend_execute_data *frame, zval *result);

/* diagnostics.c */
extern uint32_t asis_compile_depth;
bool asis_divert_diagnostic(int level, zend_string *file, zend_string *message, bool is_handled);
void asis_copy_diagnostics(asis_capture *capture);

/* effects.c */
const void *asis_error_handler(void);
void asis_note_surroundings(asis_call *call);
void asis_copy_output(asis_capture *capture);

/* functions.c */
void asis_functions_start_over(void);
bool asis_traces_file(zend_string *file);
bool asis_meet(const zend_op_array *function, asis_traits *traits);
uint32_t asis_untraced_index(const zend_op_array *function);

/* generators.c */
void asis_generator_resume(uint32_t function, zend_execute_data *frame);
bool asis_generator_pause(zend_execute_data *frame, zval *result);

/* given.c */
void asis_copy_given(asis_capture *capture, zend_execute_data *frame);

/* handles.c */
bool asis_hook_class(zend_class_entry *class);

/* last_error.c */
extern bool asis_is_last_error_silenced;
void asis_tape_last_error(void);

/* lineages.c */
void asis_put_lineages(asis_capture *capture);

/* loading.c */
void asis_report_loaded_files(void);

/* observer.c */
void asis_mention_anew(void);
void asis_observe_late(zend_op_array *function);
bool asis_observer_restart(void);

/* outcome.c */
bool asis_copy_ending(asis_capture *capture, zval *result);
bool asis_copy_outcome(asis_capture *capture, zend_execute_data *frame, zval *result);

/* platform.c */
void asis_copy_platform(asis_capture *capture);

/* request.c */
extern const zend_string *asis_driver;
void asis_request_compiled(const zend_op_array *code, bool is_entry);

/* secrets.c */
bool asis_has_secret_parameters(uint32_t function);
void asis_tell_arguments(uint32_t function, zend_execute_data *frame);
void asis_tell_surroundings(void);
void asis_secrets_start_over(void);

/* session.c */
void asis_session_startup(void);

/* shapes.c */
uint64_t asis_hash_input(zend_execute_data *frame, uint64_t shape, bool *is_whole);
uint64_t asis_way_out(const zend_execute_data *frame, const zval *result);

/* tape.c */
extern asis_capture *asis_running_exchange;
void asis_tape_start_over(void);
uint32_t asis_tape_floor(void);
void asis_set_tape_floor(uint32_t floor);
void asis_watch_id(const zend_object *object);
void asis_drop_exchange(asis_outside_call *call);
void asis_note_handler(asis_capture *capture, int phase);
bool asis_interrupt_exchange(asis_interruption *interruption, const zend_execute_data *builtin);
void asis_resume_exchange(const asis_interruption *interruption);

/* wrappers.c */
const asis_wrapper *asis_wrapper_of(const zend_function *builtin);
bool asis_wrap(zend_function *function);
void asis_wrap_like(zend_function *function, const zend_function *model);

#pragma GCC visibility pop

#endif
