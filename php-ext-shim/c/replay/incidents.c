/* What went wrong in a replay before it left its recording, and where it did leave it. The program
 * may have caught or hidden all of it. */
#include "internal.h"
#include "zend_exceptions.h"
#include "zend_observer.h"

/* So many of the first incidents are kept, and as many of the last. */
#define KEPT 3

const void *asis_acted_out;

static bool is_following, has_left;
static zval incidents, last_answer, departure, writes;
static void (*next_throw_hook)(zend_object *thrown);
static user_opcode_handler_t next_echo;

static void put_place(zval *list, zend_string *file, zend_long line)
{
	add_next_index_str(list, zend_string_copy(file));
	add_next_index_long(list, line);
}

static void put_here(zval *list)
{
	put_place(list, zend_get_executed_filename_ex() ?: ZSTR_EMPTY_ALLOC(), zend_get_executed_lineno());
}

static bool is_news(void)
{
	return is_following && !has_left && !asis_in_support_code && asis_fence.level >= ASIS_FENCE_CALL;
}

static void add(zval *kind, zend_string *message, zend_string *file, uint32_t line)
{
	zval incident;
	HashTable *all = Z_ARRVAL(incidents);
	if (zend_hash_num_elements(all) == 2 * KEPT) {
		zend_hash_index_del(all, all->nNextFreeElement - KEPT);
	}
	array_init(&incident);
	add_next_index_zval(&incident, kind);
	add_next_index_str(&incident, zend_string_copy(message));
	put_place(&incident, file ?: ZSTR_EMPTY_ALLOC(), line);
	add_next_index_zval(&incidents, &incident);
}

static void on_throw(zend_object *thrown)
{
	if (thrown && thrown != asis_acted_out && is_news()) {
		const zend_class_entry *base = zend_get_exception_base(thrown);
		const zend_property_info *property = zend_hash_find_ptr(&base->properties_info, ZSTR_KNOWN(ZEND_STR_MESSAGE));
		const zval *message = OBJ_PROP(thrown, property->offset);
		zval class;
		ZVAL_STR_COPY(&class, thrown->ce->name);
		add(&class, Z_TYPE_P(message) == IS_STRING ? Z_STR_P(message) : ZSTR_EMPTY_ALLOC(),
			zend_get_executed_filename_ex(), zend_get_executed_lineno());
	}
	if (next_throw_hook) {
		next_throw_hook(thrown);
	}
}

static void on_error(int level, zend_string *file, uint32_t line, zend_string *message)
{
	if (message != asis_acted_out && is_news() && !(level & (E_DEPRECATED | E_USER_DEPRECATED))) {
		zval kind;
		ZVAL_LONG(&kind, level & E_ALL);
		add(&kind, message, file, line);
	}
}

void asis_note_answer(void)
{
	if (is_news()) {
		zend_hash_clean(Z_ARRVAL(last_answer));
		put_here(&last_answer);
	}
}

void asis_note_departure(void)
{
	if (is_following && !has_left) {
		has_left = true;
		put_here(&departure);
	}
}

static int add_buffered(void *handler, void *sum)
{
	*(size_t *) sum += (*(php_output_handler **) handler)->buffer.used;
	return ZEND_HASH_APPLY_KEEP;
}

/* Notes where the text will lie in the output, if the buffers pass it on as it is. */
static int on_echo(zend_execute_data *frame)
{
	const zend_op *op = frame->opline;
	zval *text = op->op1_type == IS_CONST ? RT_CONSTANT(op, op->op1) : ZEND_CALL_VAR(frame, op->op1.var), write;
	ZVAL_DEREF(text);
	if (is_news() && Z_TYPE_P(text) >= IS_TRUE && Z_TYPE_P(text) <= IS_STRING) {
		size_t offset = asis_served().length;
		zend_stack_apply_with_argument(&OG(handlers), ZEND_STACK_APPLY_TOPDOWN, add_buffered, &offset);
		array_init(&write);
		put_here(&write);
		add_next_index_long(&write, offset);
		add_next_index_str(&write, zval_get_string(text));
		add_next_index_zval(&writes, &write);
	}
	return next_echo ? next_echo(frame) : ZEND_USER_OPCODE_DISPATCH;
}

void asis_incidents_startup(void)
{
	next_throw_hook = zend_throw_exception_hook;
	zend_throw_exception_hook = on_throw;
	zend_observer_error_register(on_error);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(follow_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

/* Notes the incidents from here on. It is for a fork that replays one observation. */
static ZEND_NAMED_FUNCTION(follow)
{
	ZEND_PARSE_PARAMETERS_NONE();
	is_following = true;
	has_left = false;
	if (zend_get_user_opcode_handler(ZEND_ECHO) != on_echo) {
		next_echo = zend_get_user_opcode_handler(ZEND_ECHO);
		zend_set_user_opcode_handler(ZEND_ECHO, on_echo);
	}
	array_init(&incidents);
	array_init(&last_answer);
	array_init(&departure);
	array_init(&writes);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(followed_signature, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

/* Ends that. Gives each incident's class or level, message, file and line; the file and line of the
 * call that was stopped, and of the last that was answered; and each echo's, with its offset and text. */
static ZEND_NAMED_FUNCTION(followed)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (!is_following) {
		zend_throw_error(NULL, "Nothing is being followed");
		RETURN_THROWS();
	}
	is_following = false;
	array_init(return_value);
	add_next_index_zval(return_value, &incidents);
	add_next_index_zval(return_value, &departure);
	add_next_index_zval(return_value, &last_answer);
	add_next_index_zval(return_value, &writes);
}

const zend_function_entry asis_incident_functions[] = {
	ASIS_FUNCTION(follow)
	ASIS_FUNCTION(followed)
	ZEND_FE_END
};
