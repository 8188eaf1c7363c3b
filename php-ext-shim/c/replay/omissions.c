/* Notices when replayed code uses a property that its fixture omits, and so runs on a wrong value.
 *
 * Such a property is undefined during the call. The engine's shortcuts then give way to the
 * object's handlers, which are ours. */
#include "internal.h"

static zend_object_handlers handlers;
static user_opcode_handler_t next_handlers[256];

/* By an object's handle, the names that it lacks, with a space on either side of each. `*` is every name. */
static HashTable omitted;

/* The first use in this call. */
static asis_name first_use;

static bool is_omitted(const zend_object *object, const char *name)
{
	const char *names = zend_hash_index_find_ptr(&omitted, object->handle);
	if (!strcmp(names, " * ")) {
		return true;
	}
	size_t length = strlen(name);
	const char *found = length ? strstr(names, name) : NULL;
	while (found && (found == names || found[-1] != ' ' || found[length] != ' ')) {
		found = strstr(found + 1, name);
	}
	return found;
}

/* A NULL `name` stands for all properties. */
static void note(const zend_object *object, zend_string *name)
{
	/* Code that may not see a property is led to a magic method, whatever the value. */
	if (first_use.length || (name && (!is_omitted(object, ZSTR_VAL(name))
			|| zend_get_property_info(object->ce, name, true) == ZEND_WRONG_PROPERTY_INFO))) {
		return;
	}
	asis_append(&first_use, asis_c_string(name ? "" : "every property of "));
	asis_append(&first_use, asis_class_name(object->ce));
	if (name) {
		asis_append(&first_use, asis_c_string("::$"));
		asis_append(&first_use, asis_string(name));
	}
}

static zval *read_property(zend_object *object, zend_string *name, int type, void **cache, zval *result)
{
	note(object, name);
	return zend_std_read_property(object, name, type, cache, result);
}

static zval *write_property(zend_object *object, zend_string *name, zval *value, void **cache)
{
	note(object, name);
	return zend_std_write_property(object, name, value, cache);
}

static zval *get_property_ptr_ptr(zend_object *object, zend_string *name, int type, void **cache)
{
	note(object, name);
	return zend_std_get_property_ptr_ptr(object, name, type, cache);
}

static int has_property(zend_object *object, zend_string *name, int check, void **cache)
{
	note(object, name);
	return zend_std_has_property(object, name, check, cache);
}

static void unset_property(zend_object *object, zend_string *name, void **cache)
{
	note(object, name);
	zend_std_unset_property(object, name, cache);
}

static HashTable *get_properties(zend_object *object)
{
	note(object, NULL);
	return zend_std_get_properties(object);
}

static zend_object *clone_obj(zend_object *object)
{
	note(object, NULL);
	return zend_objects_clone_obj(object);
}

static void note_comparison(const zval *one, const zval *other)
{
	if (Z_TYPE_P(one) == IS_OBJECT && Z_TYPE_P(other) == IS_OBJECT && Z_OBJ_P(one) != Z_OBJ_P(other)
			&& Z_OBJCE_P(one) == Z_OBJCE_P(other) && (Z_OBJ_HT_P(one) == &handlers || Z_OBJ_HT_P(other) == &handlers)) {
		note(Z_OBJ_P(one), NULL);
	}
}

static int compare(zval *one, zval *other)
{
	note_comparison(one, other);
	return zend_std_compare_objects(one, other);
}

/* The engine's would ask for all properties, on seeing that we handle those. */
static HashTable *get_gc(zend_object *object, zval **table, int *count)
{
	object->handlers = &std_object_handlers;
	HashTable *properties = zend_std_get_gc(object, table, count);
	object->handlers = &handlers;
	return properties;
}

static void free_obj(zend_object *object)
{
	zend_hash_index_del(&omitted, object->handle);
	zend_object_std_dtor(object);
}

static const zval *variable(zend_execute_data *frame, uint8_t type, znode_op node)
{
	zval *value = type & (IS_CV | IS_VAR | IS_TMP_VAR) ? ZEND_CALL_VAR(frame, node.var) : &EG(uninitialized_zval);
	ZVAL_DEINDIRECT(value);
	ZVAL_DEREF(value);
	return value;
}

/* `foreach` asks no handler of an object that has dynamic properties, and `==` none of its right side. */
void asis_note_whole_use(zend_execute_data *frame)
{
	const zend_op *op = frame->opline;
	if (!zend_hash_num_elements(&omitted)) {
		return;
	}
	if (op->opcode == ZEND_IS_EQUAL || op->opcode == ZEND_IS_NOT_EQUAL) {
		note_comparison(variable(frame, op->op1_type, op->op1), variable(frame, op->op2_type, op->op2));
	} else if (op->opcode == ZEND_FE_RESET_R || op->opcode == ZEND_FE_RESET_RW) {
		const zval *subject = variable(frame, op->op1_type, op->op1);
		if (Z_TYPE_P(subject) == IS_OBJECT && Z_OBJ_HT_P(subject) == &handlers && !Z_OBJCE_P(subject)->get_iterator) {
			note(Z_OBJ_P(subject), NULL);
		}
	}
}

static int on_opcode(zend_execute_data *frame)
{
	user_opcode_handler_t next = next_handlers[frame->opline->opcode];
	asis_note_whole_use(frame);
	return next ? next(frame) : ZEND_USER_OPCODE_DISPATCH;
}

static void free_names(zval *names)
{
	free(Z_PTR_P(names));
}

void asis_omissions_startup(void)
{
	handlers = std_object_handlers;
	handlers.read_property = read_property;
	handlers.write_property = write_property;
	handlers.get_property_ptr_ptr = get_property_ptr_ptr;
	handlers.has_property = has_property;
	handlers.unset_property = unset_property;
	handlers.get_properties = get_properties;
	handlers.clone_obj = clone_obj;
	handlers.compare = compare;
	handlers.get_gc = get_gc;
	handlers.free_obj = free_obj;
	zend_hash_init(&omitted, 0, NULL, free_names, true);
	const uint8_t opcodes[] = {ZEND_FE_RESET_R, ZEND_FE_RESET_RW, ZEND_IS_EQUAL, ZEND_IS_NOT_EQUAL};
	for (size_t i = 0; i < sizeof opcodes; i++) {
		next_handlers[opcodes[i]] = zend_get_user_opcode_handler(opcodes[i]);
		zend_set_user_opcode_handler(opcodes[i], on_opcode);
	}
}

/* The declared value of the property in this slot, if it is omitted. */
static zval *default_of_omitted(const zend_object *object, int slot)
{
	const zend_property_info *property = object->ce->properties_info_table[slot];
	return property && is_omitted(object, zend_get_unmangled_property_name(property->name))
		? &CE_DEFAULT_PROPERTIES_TABLE(object->ce)[slot]
		: NULL;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(omit_signature, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, object, IS_OBJECT, 0)
	ZEND_ARG_TYPE_INFO(0, names, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* The names are separated by spaces. Returns false for an object whose class has handlers of its own. */
static ZEND_NAMED_FUNCTION(omit)
{
	zend_object *object;
	zend_string *names;
	char *list;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_OBJ(object)
		Z_PARAM_STR(names)
	ZEND_PARSE_PARAMETERS_END();
	if (object->handlers != &std_object_handlers || asprintf(&list, " %s ", ZSTR_VAL(names)) < 0) {
		RETURN_FALSE;
	}
	zend_hash_index_update_ptr(&omitted, object->handle, list);
	for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
		zval *value = &object->properties_table[slot], *initial = default_of_omitted(object, slot);
		if (initial && !Z_ISREF_P(value) && asis_is_as_declared(value, initial)) {
			zval_ptr_dtor(value);
			ZVAL_UNDEF(value);
		}
	}
	if (object->properties) {
		HT_FLAGS(object->properties) |= HASH_FLAG_HAS_EMPTY_IND;
	}
	object->handlers = &handlers;
	RETURN_TRUE;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(end_omissions_signature, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

/* Gives each omitted property its declared value again, and returns the first that was used. */
static ZEND_NAMED_FUNCTION(end_omissions)
{
	ZEND_PARSE_PARAMETERS_NONE();
	zend_ulong handle;
	ZEND_HASH_FOREACH_NUM_KEY(&omitted, handle) {
		zend_object *object = EG(objects_store).object_buckets[handle];
		for (int slot = 0; slot < object->ce->default_properties_count; slot++) {
			zval *value = &object->properties_table[slot], *initial = default_of_omitted(object, slot);
			if (initial && Z_ISUNDEF_P(value)) {
				ZVAL_COPY_OR_DUP_PROP(value, initial);
			}
		}
		object->handlers = &std_object_handlers;
	} ZEND_HASH_FOREACH_END();
	zend_hash_clean(&omitted);
	if (first_use.length) {
		RETVAL_STRINGL(first_use.text, first_use.length);
	}
	first_use.length = 0;
}

const zend_function_entry asis_omission_functions[] = {
	ASIS_FUNCTION(omit)
	ASIS_FUNCTION(end_omissions)
	ZEND_FE_END
};
