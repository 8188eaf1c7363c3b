/* Tells what a reflection of a class or of one of its members is of. */
#include "internal.h"

static bool is_named(const zend_class_entry *class, const char *name)
{
	return !strcmp(ZSTR_VAL(class->name), name);
}

/* A constructor sets it, and a subclass may skip that. An anonymous class's name differs between runs. */
static bool is_name(const zval *value)
{
	return Z_TYPE_P(value) == IS_STRING && strlen(Z_STRVAL_P(value)) == Z_STRLEN_P(value);
}

/* Their first property is `name`, and a member's second is `class`. A ReflectionObject holds more than these. */
void asis_look_inside_reflection(zend_object *object, zval *fields)
{
	const zend_class_entry *base = asis_built_in_class(object->ce);
	bool is_of_class = is_named(base, "ReflectionClass") || is_named(base, "ReflectionEnum");
	bool is_of_member = is_named(base, "ReflectionProperty") || is_named(base, "ReflectionMethod")
		|| is_named(base, "ReflectionClassConstant");
	if (!is_of_class && !is_of_member) {
		return;
	}
	const zval *name = OBJ_PROP_NUM(object, 0), *class = OBJ_PROP_NUM(object, is_of_member ? 1 : 0);
	if (!is_name(name) || !is_name(class)) {
		return;
	}
	add_assoc_str(fields, "of", zend_string_copy(Z_STR_P(class)));
	if (is_of_member) {
		add_assoc_str(fields, "member", zend_string_copy(Z_STR_P(name)));
	}
}
