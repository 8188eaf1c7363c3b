/* What goes into a call to the outside besides its arguments, and what comes of it besides its
 * result. The recording and replay find these in the same way, so that they can be compared. */
#include "internal.h"
#include "ext/standard/file.h"
#include "php_memory_streams.h"
#include "zend_exceptions.h"
#include <locale.h>
#include <sys/mman.h>
#include <sys/time.h>

/* Where inputs go: into a copy, or else into an array. */
typedef struct {
	asis_capture *capture;
	zval *array;
	uint64_t contents, positions;
} sink;

typedef void stream_visitor(void *context, uint32_t number, php_stream *stream);

typedef struct {
	char text[32];
} label;

static label numbered(const char *word, uint32_t number)
{
	label name;
	snprintf(name.text, sizeof name.text, "%s %u", word, number);
	return name;
}

static void give_text(sink *to, const char *name, asis_bytes text)
{
	if (to->capture) {
		asis_put_variable(to->capture, ASIS_VARIABLE_KIND_HIDDEN, name);
		asis_put_text(to->capture, text);
	} else if (to->array) {
		add_assoc_stringl(to->array, name, text.start, text.length);
	}
}

static void give(sink *to, const char *name, zval *value)
{
	if (to->capture) {
		asis_put_variable(to->capture, ASIS_VARIABLE_KIND_HIDDEN, name);
		asis_put_value(to->capture, value);
	} else if (to->array) {
		Z_TRY_ADDREF_P(value);
		add_assoc_zval(to->array, name, value);
	}
}

/* Streams of every sort are counted, since replay has a stand-in for one that the call was given. */
static void find_streams(zval *value, int depth, uint32_t *count, stream_visitor *visit, void *context)
{
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_RESOURCE) {
		php_stream *stream = Z_RES_TYPE_P(value) == php_file_le_stream() ? Z_RES_VAL_P(value) : NULL;
		++*count;
		if (stream && (php_stream_is(stream, PHP_STREAM_IS_MEMORY) || php_stream_is(stream, PHP_STREAM_IS_TEMP))) {
			visit(context, *count, stream);
		}
	} else if (Z_TYPE_P(value) == IS_ARRAY && depth < 2) {
		zval *entry;
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), entry) {
			find_streams(entry, depth + 1, count, visit, context);
		} ZEND_HASH_FOREACH_END();
	}
}

static void each_memory_stream(const asis_outside_call *call, stream_visitor *visit, void *context)
{
	uint32_t count = 0;
	for (uint32_t i = 0; call->frame && i <= ZEND_CALL_NUM_ARGS(call->frame); i++) {
		zval *value = i ? ZEND_CALL_ARG(call->frame, i) : &call->frame->This, *bound;
		bool is_owner = Z_TYPE_P(value) == IS_OBJECT && asis_has(call, ASIS_ATTRIBUTE_READS_BOUND);
		for (uint32_t nth = 0; is_owner && (bound = asis_bound_to(Z_OBJ_P(value), nth)); nth++) {
			find_streams(bound, 0, &count, visit, context);
		}
		if (i) {
			find_streams(value, 0, &count, visit, context);
		}
	}
}

static void give_contents(void *context, uint32_t number, php_stream *stream)
{
	sink *to = context;
	/* The data of php://temp starts with the stream that it wraps: one in memory, or later a file. */
	php_stream *store = php_stream_is(stream, PHP_STREAM_IS_TEMP) ? *(php_stream **) stream->abstract : stream;
	asis_bytes contents = {"", 0};
	void *mapped = MAP_FAILED;
	int file;
	struct stat facts;
	if (store && php_stream_is(store, PHP_STREAM_IS_MEMORY)) {
		contents = asis_string(php_stream_memory_get_buffer(store));
	} else if (store && php_stream_cast(store, PHP_STREAM_AS_FD_FOR_SELECT | PHP_STREAM_CAST_INTERNAL, (void **) &file, false) == SUCCESS
			&& !fstat(file, &facts)) {
		mapped = mmap(NULL, facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
		contents = mapped == MAP_FAILED ? contents : (asis_bytes){mapped, facts.st_size};
	}
	to->contents = asis_mix(to->contents, zend_hash_func(contents.start, contents.length));
	give_text(to, numbered("stream", number).text, contents);
	if (mapped != MAP_FAILED) {
		munmap(mapped, contents.length);
	}
}

static void give_position(void *context, uint32_t number, php_stream *stream)
{
	sink *to = context;
	zval position;
	ZVAL_LONG(&position, stream->position);
	to->positions = asis_mix(to->positions, stream->position);
	give(to, numbered("position", number).text, &position);
}

/* Calls a method of a built-in class that only reads. It fails on replay's stand-ins. */
bool asis_ask_object(zend_object *object, zend_function *getter, zval *answer)
{
	if (EG(exception)) {
		return false;
	}
	zend_call_known_instance_method_with_0_params(getter, object, answer);
	bool fails = EG(exception);
	zend_clear_exception();
	return !fails;
}

static void give_description(sink *to, zend_object *object)
{
	zend_class_entry *class = object ? asis_built_in_class(object->ce) : NULL;
	zend_function *method;
	ZEND_HASH_FOREACH_PTR(class ? &class->function_table : (HashTable *) &zend_empty_array, method) {
		asis_name name = {.length = 0};
		asis_bytes domain;
		asis_append_function(&name, method);
		const asis_rule *rule = asis_builtin_rules((asis_bytes){name.text, name.length}, &domain);
		zval answer;
		if (rule && (rule->attributes & ASIS_ATTRIBUTE_DESCRIBES) && asis_ask_object(object, method, &answer)) {
			give(to, ZSTR_VAL(method->common.function_name), &answer);
			zval_ptr_dtor(&answer);
		}
	} ZEND_HASH_FOREACH_END();
}

static void give_variables(sink *to, const zend_object *owner)
{
	zval *bound;
	for (uint32_t nth = 0; owner && (bound = asis_bound_to(owner, nth)); nth++) {
		if (Z_ISREF_P(bound)) {
			give(to, numbered("bound", nth + 1).text, Z_REFVAL_P(bound));
		}
	}
}

static void give_inputs(sink *to, const asis_outside_call *call)
{
	if (asis_has(call, ASIS_ATTRIBUTE_READS_ZONE)) {
		give_text(to, "zone", asis_c_string(asis_default_timezone()));
	}
	if (asis_has(call, ASIS_ATTRIBUTE_READS_LOCALE)) {
		give_text(to, "locale", asis_c_string(setlocale(LC_ALL, NULL)));
	}
	zval *session = asis_has(call, ASIS_ATTRIBUTE_SAVES_SESSION) ? zend_hash_str_find_ind(&EG(symbol_table), ZEND_STRL("_SESSION")) : NULL;
	if (session) {
		ZVAL_DEREF(session);
		give(to, "session", session);
	}
	if (asis_has(call, ASIS_ATTRIBUTE_READS_DESCRIPTION)) {
		give_description(to, asis_subject(call));
	}
	if (asis_has(call, ASIS_ATTRIBUTE_READS_BOUND) && !asis_has(call, ASIS_ATTRIBUTE_EXCHANGES_BOUND)) {
		give_variables(to, asis_subject(call));
	}
	if (asis_target(call)) {
		zval target;
		ZVAL_OBJ(&target, asis_target(call));
		give(to, "target", &target);
	}
	/* A stream that is being bound counts when it is used. */
	if (!asis_has(call, ASIS_ATTRIBUTE_BINDS)) {
		each_memory_stream(call, give_contents, to);
		each_memory_stream(call, give_position, to);
	}
}

static zend_long current_second(void)
{
	struct timeval now;
	gettimeofday(&now, NULL);
	return now.tv_sec;
}

void asis_put_hidden_inputs(asis_capture *capture, asis_outside_call *call)
{
	sink to = {.capture = capture};
	give_inputs(&to, call);
	call->contents = to.contents;
	call->positions = to.positions;
	/* Any other reading of the clock is worked out from now, and need not show it. */
	bool gives_clock = asis_is(call->name, "time") || asis_is(call->name, "microtime") || asis_is(call->name, "hrtime");
	call->second = asis_has(call, ASIS_ATTRIBUTE_READS_CLOCK) && !gives_clock ? current_second() : 0;
}

void asis_get_hidden_inputs(const asis_outside_call *call, zval *inputs)
{
	array_init(inputs);
	give_inputs(&(sink){.array = inputs}, call);
}

void asis_put_hidden_results(asis_capture *capture, const asis_outside_call *call)
{
	/* If the second has turned, nothing tells which the built-in saw. */
	if (call->second && (call->is_answered || call->second == current_second())) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_HIDDEN, "now");
		asis_put_int(capture, call->second);
	}
	if (!call->positions) {
		return;
	}
	sink now = {0}, to = {.capture = capture};
	each_memory_stream(call, give_contents, &now);
	each_memory_stream(call, give_position, &now);
	if (now.contents != call->contents) {
		each_memory_stream(call, give_contents, &to);
	}
	if (now.positions != call->positions) {
		each_memory_stream(call, give_position, &to);
	}
}

static void set_stream(void *results, uint32_t number, php_stream *stream)
{
	label names[] = {numbered("stream", number), numbered("position", number)};
	const zval *contents = zend_hash_str_find(results, names[0].text, strlen(names[0].text));
	const zval *position = zend_hash_str_find(results, names[1].text, strlen(names[1].text));
	zend_off_t offset = position && Z_TYPE_P(position) == IS_LONG ? Z_LVAL_P(position) : stream->position;
	if (contents && Z_TYPE_P(contents) == IS_STRING && php_stream_truncate_set_size(stream, 0) == 0) {
		php_stream_rewind(stream);
		php_stream_write(stream, Z_STRVAL_P(contents), Z_STRLEN_P(contents));
	}
	php_stream_seek(stream, offset, SEEK_SET);
}

void asis_act_out_hidden_results(asis_outside_call *call, HashTable *results)
{
	const zval *second = zend_hash_str_find(results, ZEND_STRL("now"));
	call->second = second && Z_TYPE_P(second) == IS_LONG ? Z_LVAL_P(second) : 0;
	each_memory_stream(call, set_stream, results);
}
