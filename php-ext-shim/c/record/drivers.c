/* Wraps the methods that a driver adds to a PDO object. They are in no class, so each connection
 * makes its own, and replay's stand-in for a connection has none. */
#include "internal.h"
#include "zend_attributes.h"

static const char *const names[] = {
	"sqliteCreateAggregate", "sqliteCreateCollation", "sqliteCreateFunction",
	"pgsqlCopyFromArray", "pgsqlCopyFromFile", "pgsqlCopyToArray", "pgsqlCopyToFile", "pgsqlGetNotify", "pgsqlGetPid",
	"pgsqlLOBCreate", "pgsqlLOBOpen", "pgsqlLOBUnlink", "pgsqlSetNoticeCallback",
};

/* One for each name, which takes any arguments. */
static zend_function wrapped[sizeof names / sizeof *names];
static const zend_function *model;
static zend_object_get_method_t get_method;

static ZEND_NAMED_FUNCTION(refuse)
{
	zend_throw_error(NULL, "This connection has no method %s()", ZSTR_VAL(EX(func)->common.function_name));
}

/* It outlasts each request, and nothing counts its holders. */
static zend_string *lasting(const char *text)
{
	zend_string *string = zend_string_init(text, strlen(text), true);
	zend_string_hash_val(string);
	GC_ADD_FLAGS(string, IS_STR_INTERNED);
	return string;
}

/* From 8.5 on the engine says so before the method runs, and so before its exchange. */
static void deprecate(zend_internal_function *method, const char *name)
{
#if PHP_VERSION_ID >= 80500
	const char *action = strpbrk(name, "CGLS");
	bool is_lob = !strncmp(action, ZEND_STRL("LOB"));
	char advice[96];
	snprintf(advice, sizeof advice, "use Pdo\\%s::%c%s%s() instead", name[0] == 's' ? "Sqlite" : "Pgsql",
		zend_tolower_ascii(action[0]), is_lob ? "ob" : "", action + (is_lob ? 3 : 1));
	zend_attribute *attribute = zend_add_attribute(&method->attributes, lasting("Deprecated"), 2, ZEND_ATTRIBUTE_PERSISTENT, 0, 0);
	attribute->args[0].name = lasting("since");
	ZVAL_INTERNED_STR(&attribute->args[0].value, lasting("8.5"));
	attribute->args[1].name = lasting("message");
	ZVAL_INTERNED_STR(&attribute->args[1].value, lasting(advice));
	method->fn_flags |= ZEND_ACC_DEPRECATED;
#endif
}

/* A copy of one of PDO's own methods has all that the engine and its observers expect of one. */
static bool make(zend_function *method, const char *name)
{
	zend_internal_function *builtin = memcpy(method, model, sizeof *builtin);
	builtin->function_name = lasting(name);
	builtin->fn_flags = ZEND_ACC_PUBLIC | ZEND_ACC_NEVER_CACHE;
	builtin->num_args = builtin->required_num_args = 0;
	builtin->handler = refuse;
	builtin->attributes = NULL;
	deprecate(builtin, name);
	return asis_wrap(method) && builtin->handler != refuse;
}

static zend_function *on_get_method(zend_object **object, zend_string *name, const zval *key)
{
	zend_function *found = get_method(object, name, key);
	/* All that are wrapped have one handler. */
	bool is_of_driver = found ? found->type == ZEND_INTERNAL_FUNCTION && found->internal_function.handler != model->internal_function.handler
		: asis_hooks.call_builtin && !EG(exception);
	for (size_t i = 0; is_of_driver && i < sizeof names / sizeof *names; i++) {
		if (!strcasecmp(ZSTR_VAL(name), names[i])) {
			if (found) {
				asis_wrap_like(found, &wrapped[i]);
			}
			return found ?: &wrapped[i];
		}
	}
	return found;
}

/* Only an object leads to its handlers. The program's first object gets the number that this one frees. */
void asis_hook_drivers(void)
{
	static bool has_tried;
	if (has_tried) {
		return;
	}
	has_tried = true;
	zend_class_entry *class = zend_hash_str_find_ptr(CG(class_table), ZEND_STRL("pdo"));
	model = class ? zend_hash_str_find_ptr(&class->function_table, ZEND_STRL("exec")) : NULL;
	for (size_t i = 0; model && i < sizeof names / sizeof *names; i++) {
		model = make(&wrapped[i], names[i]) ? model : NULL;
	}
	zval connection;
	if (model && object_init_ex(&connection, class) == SUCCESS) {
		get_method = Z_OBJ_HT(connection)->get_method;
		((zend_object_handlers *) Z_OBJ_HT(connection))->get_method = on_get_method;
		zval_ptr_dtor(&connection);
	}
}
