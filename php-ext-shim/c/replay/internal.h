/* What the files of this folder share with each other alone. */
#ifndef ASIS_REPLAY_INTERNAL_H
#define ASIS_REPLAY_INTERNAL_H

#include "replay.h"

/* Whose a file is. ASIS_OWNER_NONE is the world's too, but replay keeps no copy of it. */
typedef enum { ASIS_OWNER_NONE, ASIS_OWNER_PROJECT, ASIS_OWNER_CACHE, ASIS_OWNER_WORLD } asis_owner;

typedef struct {
	/* Whether the code has looked into a cache since the overlay was last laid, and so may be making one. */
	bool has_met_cache;
	/* Whether the code is a command that only makes a cache. */
	bool is_making;
	/* Forks share it. */
	zend_long *changes;
} asis_overlay_state;

/* What a call does to the files that it is given, if they have one owner. */
typedef struct {
	asis_owner owner;
	bool changes, is_on_handle, is_of_code;
} asis_file_use;

/* answers.c */
bool asis_answer(asis_outside_call *call, bool is_optional, zval *result);
extern const zend_function_entry asis_answer_functions[];

/* broker.c */
bool asis_start_broker(void);
bool asis_delegate(void (*work)(void *), void *context);
bool asis_starts_program(asis_bytes builtin);
void asis_start_program(zif_handler handler, INTERNAL_FUNCTION_PARAMETERS);

/* callers.c */
bool asis_sets_up_autoloading(const zend_function *code);
asis_fence_level asis_level_by_callers(const zend_execute_data *call);
bool asis_is_runners_turn(void);
void asis_callers_startup(const char *project, const char *dependencies);

/* diagnostics.c */
bool asis_is_withheld(const zend_string *message);
void asis_raise_only(const HashTable *diagnostics);

/* dispatch.c */
bool asis_claim_builtin(asis_wrapper *wrapper, const zend_function *function, asis_bytes name);
void asis_replay_builtin(const asis_wrapper *wrapper, INTERNAL_FUNCTION_PARAMETERS);
bool asis_replay_member(asis_outside_call *call, zval *result);

/* fence.c */
asis_fence_level asis_fence_level_for(const zend_execute_data *call);
bool asis_fence_permits(const asis_rule *rule, asis_fence_level level);
asis_name asis_fence_note(asis_bytes builtin, asis_bytes domain);
void asis_fence_stop(asis_bytes builtin, asis_bytes domain);
void asis_fence_startup(void);

/* fence_api.c */
void asis_accept_objects(void);
void asis_enter_suite(void);
extern const zend_function_entry asis_fence_functions[];

/* incidents.c */
/* The message or the exception that the tape is raising, as the recording had it. */
extern const void *asis_acted_out;
void asis_note_answer(void);
void asis_note_departure(void);

/* insides.c */
extern const zend_function_entry asis_inside_functions[];

/* isolate.c */
extern const zend_function_entry asis_isolate_functions[];

/* iterators.c */
zend_object_iterator *asis_replay_iterator(zval *object);

/* kernel.c */
extern const zend_function_entry asis_kernel_functions[];

/* magic_constants.c */
void asis_magic_constants_startup(void);

/* omissions.c */
void asis_omissions_startup(void);
extern const zend_function_entry asis_omission_functions[];

/* overlay.c */
extern asis_overlay_state asis_overlay;
bool asis_has_overlay(void);
bool asis_is_in_overlay(const char *path);
const char *asis_original_of(const char *path);
zend_string *asis_temporary_folder(void);
asis_owner asis_owner_of(const char *path, const zend_string *root);
zend_string *asis_copy_of(const char *path, asis_owner owner);
zend_string *asis_without_overlay(const zend_string *text);
void asis_overlay_start_request(void);
extern const zend_function_entry asis_overlay_functions[];

/* own_files.c */
void asis_own_files_startup(void);
asis_file_use asis_file_use_of(const asis_outside_call *call);
bool asis_needs_no_tape(asis_file_use use);
void asis_hide_age(zval *answer);

/* platform.c */
extern const zend_function_entry asis_platform_functions[];

/* preloads.c */
void asis_watch_preloads(void);
extern const zend_function_entry asis_preload_functions[];

/* reads.c */
void asis_note_read(const zend_execute_data *call);

/* relocation.c */
bool asis_is_relocated(void);
zend_string *asis_root_constant(void);
const char *asis_path_within_root(asis_bytes file);
zend_string *asis_as_recorded(zend_string *text);
void asis_tell_as_recorded(zval *value);
bool asis_tells_paths(asis_bytes builtin);
zval *asis_path_argument(zend_execute_data *call, uint32_t index);
asis_owner asis_owner_of_path(const char *path);
void asis_pass_todays_paths(zend_execute_data *call, bool uses_overlay);
void asis_relocation_startup(int module);
void asis_relocation_start_request(const char *root);
extern const zend_function_entry asis_relocation_functions[];

/* serve.c */
void asis_note_served_error(int level, zend_string *message);
extern const zend_function_entry asis_serve_functions[];

/* setup.c */
void asis_setup_startup(void);
void asis_setup_start_request(void);
extern const zend_function_entry asis_setup_functions[];

/* stand_ins.c */
void asis_make_stand_in(zend_class_entry *class, zval *stand_in);
bool asis_may_meet_stand_in(const zend_function *builtin);
bool asis_stop_for_stand_in(zend_execute_data *call, asis_bytes name);

/* statics.c */
void asis_find_statics(void);
void asis_keep_declared_statics(void);
void asis_keep_new_statics(void);
void asis_statics_start_request(void);
extern const zend_function_entry asis_static_functions[];

#endif
