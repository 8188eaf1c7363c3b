/* Notes the methods that a built-in would have called, had the program's classes had them. The
 * built-in does not run in replay, so replay/suite/php/Tape/Lacked.php looks whether they do now. */
#include "internal.h"
#include "zend_exceptions.h"

#define MOST_CLASSES 32

/* Each list names methods in lower case, or interfaces. */
static const char *const of_row[] = {"__construct", NULL};
static const char *const of_filled[] = {"__set", NULL};
static const char *const of_loaded[] = {"__wakeup", "__unserialize", "Serializable", NULL};
static const char *const of_stored[] = {"__sleep", "__serialize", "Serializable", NULL};
/* A client can be set to store its values as JSON. */
static const char *const of_sent[] = {"JsonSerializable", NULL};
static const char *const of_refused[] = {"__tostring", NULL};
static const char *const of_transport[] = {"__dorequest", NULL};
static const char *const of_file[] = {"getcurrentline", NULL};
static const char *const of_session[] = {
	"open", "close", "read", "write", "destroy", "gc", "create_sid", "validateid", "updatetimestamp", NULL,
};
static const char *const of_wrapper[] = {
	"__construct", "__call", "stream_cast", "stream_close", "stream_eof", "stream_flush", "stream_lock", "stream_read",
	"stream_seek", "stream_set_option", "stream_stat", "stream_tell", "stream_truncate", "stream_write", NULL,
};

typedef struct {
	struct {
		const zend_class_entry *class;
		const char *const *lists[12];
		bool has_columns;
	} classes[MOST_CLASSES];
	uint32_t count;
} findings;

static bool has(const zend_class_entry *class, const char *name)
{
	for (uint32_t i = 0; i < class->num_interfaces; i++) {
		if (asis_is(asis_string(class->interfaces[i]->name), name)) {
			return true;
		}
	}
	const zend_function *method = zend_hash_str_find_ptr(&class->function_table, name, strlen(name));
	return method && method->type == ZEND_USER_FUNCTION;
}

static void add(findings *found, const zend_class_entry *class, const char *const *list)
{
	uint32_t at = 0;
	while (at < found->count && found->classes[at].class != class) {
		at++;
	}
	if (at == MOST_CLASSES || class->type != ZEND_USER_CLASS) {
		return;
	}
	if (at == found->count) {
		found->classes[found->count++] = (__typeof__(*found->classes)){.class = class};
	}
	const char *const **slot = found->classes[at].lists;
	while (*slot && *slot != list) {
		slot++;
	}
	/* There are fewer lists than slots, so the last stays empty. */
	*slot = list;
	found->classes[at].has_columns |= list == of_row && !asis_built_in_class(class);
}

static void append_word(asis_name *words, const char *word)
{
	asis_append(words, asis_c_string(words->length ? " " : ""));
	asis_append(words, asis_c_string(word));
}

/* A column is assigned to its property. `$*.set` stands for a hook of any. */
static void append_hooks(asis_name *words, const zend_class_entry *class)
{
#if PHP_VERSION_ID >= 80400
	const zend_string *name;
	const zend_property_info *property;
	ZEND_HASH_FOREACH_STR_KEY_PTR((HashTable *) (class->num_hooked_props ? &class->properties_info : &zend_empty_array), name, property) {
		if (!(property->hooks && property->hooks[ZEND_PROPERTY_HOOK_SET])) {
			append_word(words, "$");
			asis_append(words, asis_string(name));
			asis_append(words, asis_c_string(".set"));
		}
	} ZEND_HASH_FOREACH_END();
	if (class->num_hooked_props) {
		return;
	}
#endif
	append_word(words, "$*.set");
}

static bool put_findings(asis_capture *capture, const findings *found)
{
	if (!found->count) {
		return false;
	}
	asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "without");
	if (!asis_open_array(capture, ASIS_TAG_MAP, found->count)) {
		return true;
	}
	for (uint32_t at = 0; at < found->count; at++) {
		const zend_class_entry *class = found->classes[at].class;
		asis_name words = {.length = 0};
		for (const char *const *const *list = found->classes[at].lists; *list; list++) {
			for (const char *const *name = *list; *name; name++) {
				if (!has(class, *name)) {
					append_word(&words, *name);
				}
			}
		}
		if (found->classes[at].has_columns) {
			append_hooks(&words, class);
		}
		asis_put_class(capture, class);
		asis_put_text(capture, (asis_bytes){words.text, words.length});
	}
	asis_close_array(capture);
	return true;
}

static bool has_dynamic_properties(const zend_object *object)
{
	const zval *value;
	ZEND_HASH_FOREACH_VAL(object->properties ?: (HashTable *) &zend_empty_array, value) {
		if (Z_TYPE_P(value) != IS_INDIRECT) {
			return true;
		}
	} ZEND_HASH_FOREACH_END();
	return false;
}

static void add_made(findings *found, const asis_outside_call *call, const zend_object *object)
{
	/* Such as a statement of the class that PDO was told to use. */
	bool is_handle = asis_built_in_class(object->ce) && object->handlers != &std_object_handlers && !asis_is_date(object->ce);
	add(found, object->ce, is_handle || asis_has(call, ASIS_ATTRIBUTE_MAKES_OBJECTS) ? of_row : of_loaded);
	if (has_dynamic_properties(object)) {
		add(found, object->ce, of_filled);
	}
}

static void add_given(findings *found, const asis_outside_call *call, const zend_class_entry *class)
{
	add(found, class, of_stored);
	if (call->receiver && !asis_has(call, ASIS_ATTRIBUTE_CALLS_OVERRIDES)) {
		add(found, class, of_sent);
	}
	if (EG(exception)) {
		add(found, class, of_refused);
	}
}

static void add_overridable(findings *found, const zend_object *subject)
{
	const zend_class_entry *base = asis_built_in_class(subject->ce);
	bool is_file = base && zend_hash_str_exists(&base->function_table, *of_file, strlen(*of_file));
	bool is_transport = base && zend_hash_str_exists(&base->function_table, *of_transport, strlen(*of_transport));
	add(found, subject->ce, is_file ? of_file : is_transport ? of_transport : of_session);
}

/* Once the call's outcome is copied. Returns whether any class of the program's had a part in it. */
bool asis_put_lacked(asis_capture *capture, const asis_outside_call *call)
{
	findings found;
	found.count = 0;
	const zend_object *subject = asis_subject(call);
	if (subject && asis_has(call, ASIS_ATTRIBUTE_CALLS_OVERRIDES)) {
		add_overridable(&found, subject);
	}
	asis_identity identity;
	for (uint32_t i = 0; asis_node_at(capture, i, &identity); i++) {
		const zend_class_entry *class = (const zend_class_entry *) (uintptr_t) identity.class_entry;
		const zend_object *object = (const zend_object *) (uintptr_t) identity.address;
		if (!class || object == call->receiver || instanceof_function(class, zend_ce_throwable)) {
			continue;
		}
		if (i >= call->given_nodes) {
			add_made(&found, call, object);
		} else if (object == asis_target(call) && has_dynamic_properties(object)) {
			add(&found, class, of_filled);
		} else if (!asis_has(call, ASIS_ATTRIBUTE_KEEPS_CALLABLES | ASIS_ATTRIBUTE_MAKES_OBJECTS)) {
			add_given(&found, call, class);
		}
	}
	return put_findings(capture, &found);
}

/* For the object of a callback. A stream's wrapper is in no call's arguments. */
void asis_put_lacked_by_wrapper(asis_capture *capture, const zend_object *object)
{
	findings found;
	found.count = 0;
	if (has(object->ce, "stream_open")) {
		add(&found, object->ce, of_wrapper);
	}
	put_findings(capture, &found);
}
