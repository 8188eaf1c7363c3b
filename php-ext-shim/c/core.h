/* The ABI of the Rust core (src/ffi/), and the codes of src/wire.rs that C writes. */
#ifndef ASIS_CORE_H
#define ASIS_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct asis_capture asis_capture;

typedef struct {
	const char *start;
	size_t length;
} asis_bytes;

typedef struct {
	uint64_t address;
	uint64_t class_entry;
	uint32_t handle;
	uint32_t kind;
} asis_identity;

typedef struct {
	asis_bytes name;
	uint32_t flags;
} asis_parameter;

typedef struct {
	asis_bytes name;
	asis_bytes file;
	const asis_parameter *parameters;
	uint32_t parameter_count;
	uint32_t first_line;
	uint32_t last_line;
	uint32_t flags;
} asis_function;

typedef struct {
	uint8_t leave;
	uint8_t kind;
	uint8_t condition;
	uint8_t argument;
	uint32_t attributes;
} asis_rule;

typedef struct {
	asis_bytes name;
	uint8_t kind;
} asis_root;

_Static_assert(sizeof(asis_root) == 24, "must match Root");
_Static_assert(sizeof(asis_identity) == 24, "must match Identity");
_Static_assert(sizeof(asis_parameter) == 24, "must match Parameter");
_Static_assert(sizeof(asis_function) == 56, "must match Function");
_Static_assert(sizeof(asis_rule) == 8, "must match Rule");

#define ASIS_NO_FUNCTION UINT32_MAX
#define ASIS_CALLS_PER_LOOK (1 << 16)
#define ASIS_DOZE_CALLS 23
#define ASIS_SCRATCH_BYTES 112
#define ASIS_THE_REQUEST UINT32_MAX

enum { ASIS_CAUSE_CLI_ENTRY = 1, ASIS_CAUSE_WEB_ENTRY, ASIS_CAUSE_INCLUDED, ASIS_CAUSE_AUTOLOADED };

enum {
	ASIS_THIS = 1, ASIS_CLASS, ASIS_ARGUMENT, ASIS_NAMED_ARGUMENT, ASIS_ROOT, ASIS_VIA_PARENT,
	ASIS_STRICT, ASIS_SEND, ASIS_NODE, ASIS_STATE, ASIS_PROPERTY, ASIS_OUTCOME, ASIS_RETURN,
	ASIS_THROW, ASIS_EXIT, ASIS_FATAL, ASIS_YIELD, ASIS_PRINTED, ASIS_WARNING, ASIS_RELEASED,
	ASIS_RESPONSE = 26, ASIS_HANDLER,
};

enum {
	ASIS_ROOT_SETTING = 1, ASIS_ROOT_GLOBAL, ASIS_ROOT_PROPERTY, ASIS_ROOT_VARIABLE, ASIS_ROOT_CONSTANT,
	ASIS_ROOT_LOCAL, ASIS_ROOT_TYPES, ASIS_ROOT_PHP, ASIS_ROOT_HIDDEN,
};

enum {
	ASIS_UNTAPED, ASIS_READ, ASIS_FETCH, ASIS_EFFECT, ASIS_HASH, ASIS_COLLABORATOR, ASIS_CALLBACK,
	ASIS_WATCHED,
};

enum { ASIS_HANDLER_STARTS = 1, ASIS_HANDLER_ENDS, ASIS_FOREIGN_HANDLER_ENDS };

enum { ASIS_KIND_OBJECT = 1, ASIS_KIND_CLOSURE, ASIS_KIND_REFERENCE, ASIS_KIND_OPAQUE };

enum {
	ASIS_GAP_OUTPUT = 1, ASIS_GAP_GENERATOR, ASIS_GAP_DELEGATION, ASIS_GAP_LATE,
	ASIS_GAP_DESTRUCTOR, ASIS_GAP_FIBER, ASIS_GAP_OPEN_BUFFER, ASIS_GAP_REDACTED,
};

enum {
	ASIS_TAG_NULL, ASIS_TAG_FALSE, ASIS_TAG_TRUE, ASIS_TAG_INT, ASIS_TAG_FLOAT, ASIS_TAG_TEXT,
	ASIS_TAG_LIST, ASIS_TAG_MAP, ASIS_TAG_ARRAY_STATE, ASIS_TAG_ENUM, ASIS_TAG_NODE, ASIS_TAG_UNSET,
};

enum {
	ASIS_METHOD = 1, ASIS_STATIC = 2, ASIS_CONSTRUCTOR = 4, ASIS_PROTECTED = 8, ASIS_PRIVATE = 16,
	ASIS_GENERATOR = 32, ASIS_UNNAMED = 64, ASIS_SCRIPT = 128,
};

#define ASIS_NO_PARAMETER UINT32_MAX

enum {
	ASIS_HOLDER_PARAMETER = 1, ASIS_HOLDER_SENSITIVE, ASIS_HOLDER_CONSTANT, ASIS_HOLDER_ENVIRONMENT,
	ASIS_HOLDER_SERVER, ASIS_HOLDER_COOKIE, ASIS_HOLDER_FIELD, ASIS_HOLDER_SESSION,
};

enum { ASIS_VARIADIC = 1, ASIS_SENSITIVE = 2 };

typedef enum {
	ASIS_ENTRY_PASS, ASIS_ENTRY_SHAPE, ASIS_ENTRY_GLANCE, ASIS_ENTRY_COPY, ASIS_ENTRY_STOP, ASIS_ENTRY_PAUSE,
	ASIS_ENTRY_DOZE, ASIS_ENTRY_REST,
} asis_entry;
typedef enum { ASIS_SIGHT_OBJECTS, ASIS_SIGHT_VALUES, ASIS_SIGHT_WHOLE } asis_sight;
typedef enum { ASIS_EXIT_DONE, ASIS_EXIT_COPY_OUTCOME, ASIS_EXIT_COPY_LATE, ASIS_EXIT_WAKE } asis_exit;

typedef enum { ASIS_MENTION_SKIP, ASIS_MENTION_KNOWN, ASIS_MENTION_COPY } asis_mention_verdict;

enum { ASIS_LEAVE_ALWAYS, ASIS_LEAVE_WHILE_LOADING, ASIS_LEAVE_IN_REQUESTS, ASIS_LEAVE_NEVER };

enum {
	ASIS_IF_ALWAYS, ASIS_IF_GIVEN, ASIS_IF_ABSENT, ASIS_IF_MEMORY_STREAM, ASIS_IF_MEMORY_PATH,
	ASIS_IF_LOCAL_PATH, ASIS_IF_READ_ONLY_OPEN, ASIS_IF_FILE_STREAM, ASIS_IF_ABSOLUTE_DATE,
	ASIS_IF_ABSOLUTE_FORMAT, ASIS_IF_INERT_XML, ASIS_IF_TRUE, ASIS_IF_ALL_GIVEN, ASIS_IF_ZERO,
	ASIS_IF_OBJECT, ASIS_IF_LITERAL_INI, ASIS_IF_ABSOLUTE_STYLE,
};

enum {
	ASIS_CALLS_BACK = 1 << 0,
	ASIS_KEEPS_CALLABLES = 1 << 1,
	ASIS_HIDES_CALLABLES = 1 << 2,
	ASIS_MAKES_OBJECTS = 1 << 3,
	ASIS_BINDS = 1 << 4,
	ASIS_READS_BOUND = 1 << 5,
	ASIS_EXCHANGES_BOUND = 1 << 6,
	ASIS_FOLLOWS_HANDLE = 1 << 7,
	ASIS_CLOSES = 1 << 8,
	ASIS_LOADS_SESSION = 1 << 9,
	ASIS_DESCRIBES = 1 << 10,
	ASIS_READS_DESCRIPTION = 1 << 11,
	ASIS_READS_CLOCK = 1 << 12,
	ASIS_READS_ZONE = 1 << 13,
	ASIS_READS_LOCALE = 1 << 14,
	ASIS_READS_DEFAULT_LOCALE = 1 << 15,
	ASIS_NAMES_CONSTANT = 1 << 16,
	ASIS_NAMES_SETTING = 1 << 17,
	ASIS_NAMES_MEMBER = 1 << 18,
	ASIS_WRITES_PATH = 1 << 19,
	ASIS_SAVES_SESSION = 1 << 20,
};

void asis_core_startup(void);

/* src/ffi/door.rs */
void asis_open_server_door(void);
void asis_open_cli_door(uint64_t interrupt_address);
void asis_door_in_child(void);
bool asis_door_has_news(void);
void asis_close_door(void);

/* src/ffi/recorder.rs */
bool asis_start_request(asis_bytes session);
void asis_end_request(void);
void asis_stop_recording(void);
bool asis_record_in_child(void);
bool asis_is_traced(uint64_t file_key, asis_bytes file);
uint32_t asis_find_function(uint64_t key);
uint32_t asis_declare_function(uint64_t key, const asis_function *function);
void asis_report_source(uint8_t cause, asis_bytes file, asis_bytes class_name);
bool asis_pass(uint32_t function, uint64_t frame);
asis_entry asis_enter(uint32_t function, uint64_t frame);
asis_entry asis_shaped(uint64_t shape);
asis_entry asis_glanced(uint64_t glance, asis_sight sight);
void asis_copied(void);
bool asis_leave_routinely(uint64_t frame, uint64_t way_out);
asis_exit asis_leave(uint64_t frame, uint64_t way_out);
void asis_finish(bool is_complete);
asis_capture *asis_top_capture(void);
asis_capture *asis_open_capture(uint32_t index);
void asis_retire_generator(uint64_t frame);
void asis_resume_generator(uint32_t function, uint64_t frame);
void asis_park_generator(uint64_t frame);
void asis_resume_fiber(uint64_t fiber);
void asis_leave_fiber(uint64_t fiber);

/* src/ffi/capture.rs */
void asis_put_code(asis_capture *capture, uint8_t code);
void asis_put_int(asis_capture *capture, int64_t value);
void asis_put_number(asis_capture *capture, uint64_t number);
void asis_put_float(asis_capture *capture, double value);
void asis_put_bytes(asis_capture *capture, asis_bytes bytes);
void asis_put_text(asis_capture *capture, asis_bytes text);
void asis_put_node(asis_capture *capture, const asis_identity *identity);
bool asis_open_array(asis_capture *capture, uint8_t tag, uint32_t count);
void asis_close_array(asis_capture *capture);
bool asis_is_whole(asis_capture *capture);
bool asis_knows_node(asis_capture *capture, const asis_identity *identity);
bool asis_next_node(asis_capture *capture, asis_identity *out);
void asis_start_outcome(asis_capture *capture);
bool asis_node_at(asis_capture *capture, uint32_t index, asis_identity *out);
void asis_revisit_node(asis_capture *capture, uint32_t index);
void asis_forget_node(asis_capture *capture, uint32_t index);
void asis_open_note(asis_capture *capture);
bool asis_close_note(asis_capture *capture);
void asis_note_gap(asis_capture *capture, uint8_t gap);
void asis_note_printed(asis_capture *capture, asis_bytes bytes);
bool asis_put_printed(asis_capture *capture, asis_bytes buffered, size_t earlier);
bool asis_is_pruned(asis_capture *capture);
bool asis_keeps_name(asis_capture *capture, asis_bytes name);
void asis_close_root(asis_capture *capture);
bool asis_root_at(asis_capture *capture, uint32_t index, asis_root *out);
bool asis_open_change(asis_capture *capture, const asis_root *root);
void asis_close_change(asis_capture *capture);
void asis_follow_all_globals(asis_capture *capture);
bool asis_follows_all_globals(asis_capture *capture);
void asis_note_identified(asis_capture *capture, uint32_t handle);
void asis_note_low_memory(asis_capture *capture);
void *asis_scratch(asis_capture *capture);
asis_capture *asis_digest_start(void);
uint64_t asis_digest_end(asis_capture *capture);

/* src/ffi/world.rs */
asis_mention_verdict asis_mention(uint32_t index, const asis_root *root, bool has_value);
bool asis_is_copying(void);
uint32_t asis_capture_depth(void);
bool asis_wants_exchange(uint32_t floor);
asis_capture *asis_start_exchange(uint8_t kind, uint32_t floor);
void asis_end_exchange(asis_capture *call, uint8_t kind, asis_bytes name, uint32_t floor);
bool asis_is_in_project(asis_bytes file);
void asis_start_script(uint32_t function, bool is_web);
asis_capture *asis_request_capture(void);
void asis_finish_script(uint64_t ending);
void asis_set_plan(asis_bytes plan);

/* src/ffi/secrets.rs */
bool asis_wants_secrets(void);
bool asis_is_untraced_new(uint32_t function);
void asis_declare_untraced(uint32_t index, const asis_function *function);
uint32_t asis_secret_parameter(uint32_t function, uint32_t nth);
bool asis_is_secret_name(asis_bytes name);
void asis_tell_argument(uint32_t function, uint32_t nth, asis_bytes key, asis_bytes value);
void asis_tell_entry(uint8_t holder, asis_bytes name, asis_bytes value);

/* src/ffi/sites.rs */
void asis_add_closure(uint64_t address, uint32_t line);
void asis_name_closures(asis_bytes owner);
void asis_name_site(uint64_t address, uint32_t line, asis_bytes label);
asis_bytes asis_site_label(uint64_t address, uint32_t line);
void asis_forget_sites(void);

/* src/ffi/offline.rs */
const asis_rule *asis_builtin_rules(asis_bytes name, asis_bytes *domain);
uint32_t asis_attribute(asis_bytes word);
void asis_cover(uint64_t file_key, asis_bytes file, uint32_t line, uint32_t branch);
asis_bytes asis_take_coverage(void);
void asis_touch(asis_bytes name);
asis_bytes asis_take_names(void);
void asis_start_survey(asis_bytes wishes);
bool asis_survey_enter(asis_bytes function, uint64_t frame, uint64_t now);
bool asis_survey_wants(uint64_t frame);
void asis_survey_branch(uint64_t frame, uint32_t edge);
bool asis_survey_leave(uint64_t frame, uint64_t now);
asis_bytes asis_take_survey(void);

#endif
