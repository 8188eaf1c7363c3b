/* Runs recorded code again, behind the fence. None of it runs on a live server. */
#ifndef ASIS_REPLAY_H
#define ASIS_REPLAY_H

#include "../record/record.h"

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

typedef void asis_static_visitor(void *context, asis_name *owner, const zend_string *name, zval *value, zval *initial, bool is_variable);

/* An entry for a function in the namespace Asis\Engine. */
#define ASIS_FUNCTION(name) ZEND_NS_NAMED_FE("Asis\\Engine", name, name, name##_signature)

/* answers.c */
void asis_answers_end_request(void);

/* fence.c */
extern asis_fence_state asis_fence;
void asis_fence_shutdown(void);

/* fence_api.c */
void asis_set_objects_apart(void);

/* incidents.c */
void asis_incidents_startup(void);
extern const zend_function_entry asis_incident_functions[];

/* kernel.c */
void asis_raise_kernel_fence(void);

/* omissions.c */
void asis_note_whole_use(zend_execute_data *frame);

/* own_files.c */
void asis_own_files_shutdown(void);

/* reads.c */
extern const zend_function_entry asis_read_functions[];

/* serve.c */
/* The output of the request being served, so far. */
asis_bytes asis_served(void);

/* setup.c */
void asis_forget_constant(zend_execute_data *frame);

/* startup.c */
void asis_replay_startup(int type, int module);
void asis_replay_start_request(void);

/* statics.c */
void asis_each_static(asis_static_visitor *visit, void *context);

/* substitute.c */
void asis_expect_substitute(void);
extern const zend_function_entry asis_substitute_functions[];

#endif
