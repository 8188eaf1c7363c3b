/* Reads and sets the static variables of a closure, which each of its objects has for itself. They
 * go by position, since their names are not behaviour. */
#include "internal.h"
#include "zend_closures.h"

static const zend_op_array *code_of(zend_object *object)
{
	const zend_function *function = object->ce == zend_ce_closure ? zend_get_closure_method_def(object) : NULL;
	bool has_any = function && function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & ZEND_ACC_FAKE_CLOSURE)
		&& function->op_array.static_variables && ZEND_MAP_PTR_GET(function->op_array.static_variables_ptr);
	return has_any ? &function->op_array : NULL;
}

/* The next that the code declares from `*op` on, or NULL. Those in `use` lie in the same table. */
static zval *next_variable(const zend_op_array *code, const zend_op **op)
{
	for (; *op < code->opcodes + code->last; ++*op) {
		uint32_t flags = (*op)->extended_value & (ZEND_BIND_REF | ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT);
		if ((*op)->opcode == ZEND_BIND_STATIC && !(flags & (ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT))) {
			const HashTable *variables = ZEND_MAP_PTR_GET(code->static_variables_ptr);
			return (zval *) ((char *) variables->arData + ((*op)++->extended_value & ~flags));
		}
	}
	return NULL;
}

/* Each is a list of its value, or an empty one until its declaration has run and made it a reference. */
void asis_look_inside_closure(zend_object *object, zval *fields)
{
	const zend_op_array *code = code_of(object);
	if (!code) {
		return;
	}
	zval statics, entry, *variable;
	bool has_any = false;
	array_init(&statics);
	for (const zend_op *op = code->opcodes; (variable = next_variable(code, &op));) {
		array_init(&entry);
		if (Z_ISREF_P(variable)) {
			Z_TRY_ADDREF_P(Z_REFVAL_P(variable));
			add_next_index_zval(&entry, Z_REFVAL_P(variable));
			has_any = true;
		}
		add_next_index_zval(&statics, &entry);
	}
	has_any ? add_assoc_zval(fields, "statics", &statics) : zval_ptr_dtor_nogc(&statics);
}

bool asis_set_closure(zend_object *object, const HashTable *fields)
{
	const zend_op_array *code = code_of(object);
	const zval *statics = zend_hash_str_find(fields, ZEND_STRL("statics"));
	if (!code || !statics || Z_TYPE_P(statics) != IS_ARRAY) {
		return false;
	}
	zval *variable;
	zend_ulong position = 0;
	for (const zend_op *op = code->opcodes; (variable = next_variable(code, &op)); position++) {
		const zval *entry = zend_hash_index_find(Z_ARRVAL_P(statics), position);
		zval *value = entry && Z_TYPE_P(entry) == IS_ARRAY ? zend_hash_index_find(Z_ARRVAL_P(entry), 0) : NULL;
		if (value) {
			zval_ptr_dtor(variable);
			ZVAL_COPY(variable, value);
			ZVAL_MAKE_REF(variable);
		}
	}
	return true;
}
