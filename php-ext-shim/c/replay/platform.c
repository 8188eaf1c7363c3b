/* Takes away what the recorded PHP lacked. */
#include "internal.h"
#include "zend_ini.h"

/* An entry is hidden by giving it a key that no name can have. It so keeps its place and its value. */
#define HIDDEN "\0asis hides "

static bool has_hidden;

static void set_key(HashTable *table, Bucket *entry, asis_bytes prefix, asis_bytes name)
{
	zend_string *key = zend_string_alloc(prefix.length + name.length, true);
	memcpy(mempcpy(ZSTR_VAL(key), prefix.start, prefix.length), name.start, name.length + 1);
	zend_string_hash_val(key);
	GC_ADD_FLAGS(key, IS_STR_INTERNED | IS_STR_PERMANENT);
	zend_hash_set_bucket_key(table, entry, key);
}

static void hide_entry(HashTable *table, Bucket *entry)
{
	if (entry && entry->key && ZSTR_VAL(entry->key)[0]) {
		has_hidden = true;
		set_key(table, entry, (asis_bytes){ZEND_STRL(HIDDEN)}, asis_string(entry->key));
	}
}

static void hide_module(const zend_module_entry *module)
{
	Bucket *entry;
	ZEND_HASH_MAP_FOREACH_BUCKET(EG(function_table), entry) {
		const zend_function *function = Z_PTR(entry->val);
		if (function->type == ZEND_INTERNAL_FUNCTION && function->internal_function.module == module) {
			hide_entry(EG(function_table), entry);
		}
	} ZEND_HASH_FOREACH_END();
	ZEND_HASH_MAP_FOREACH_BUCKET(EG(class_table), entry) {
		const zend_class_entry *class = Z_PTR(entry->val);
		if (class->type == ZEND_INTERNAL_CLASS && class->info.internal.module == module) {
			hide_entry(EG(class_table), entry);
			if (ZSTR_HAS_CE_CACHE(class->name) && ZSTR_VALID_CE_CACHE(class->name)) {
				ZSTR_SET_CE_CACHE_EX(class->name, NULL, false);
			}
		}
	} ZEND_HASH_FOREACH_END();
	ZEND_HASH_MAP_FOREACH_BUCKET(EG(zend_constants), entry) {
		if ((int) ZEND_CONSTANT_MODULE_NUMBER((zend_constant *) Z_PTR(entry->val)) == module->module_number) {
			hide_entry(EG(zend_constants), entry);
		}
	} ZEND_HASH_FOREACH_END();
	ZEND_HASH_MAP_FOREACH_BUCKET(EG(ini_directives), entry) {
		if (((zend_ini_entry *) Z_PTR(entry->val))->module_number == module->module_number) {
			hide_entry(EG(ini_directives), entry);
		}
	} ZEND_HASH_FOREACH_END();
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(hide_signature, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, kind, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Takes a "function", a "constant" or all that an "extension" declares away, so that a polyfill can
 * take its place. Only a constant's name is not in lower case. */
static ZEND_NAMED_FUNCTION(hide)
{
	zend_string *kind, *name;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_STR(kind)
		Z_PARAM_STR(name)
	ZEND_PARSE_PARAMETERS_END();
	if (zend_string_equals_literal(kind, "extension")) {
		const zend_module_entry *module = zend_hash_find_ptr(&module_registry, name);
		if (module) {
			hide_module(module);
		}
	} else {
		HashTable *table = zend_string_equals_literal(kind, "function") ? EG(function_table) : EG(zend_constants);
		hide_entry(table, (Bucket *) zend_hash_find(table, name));
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(unhide_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

/* Brings back all that was hidden, unless its name has been taken. */
static ZEND_NAMED_FUNCTION(unhide)
{
	ZEND_PARSE_PARAMETERS_NONE();
	HashTable *const tables[] = {EG(function_table), EG(class_table), EG(zend_constants), EG(ini_directives)};
	const size_t skipped = sizeof HIDDEN - 1;
	for (size_t i = 0; has_hidden && i < sizeof tables / sizeof *tables; i++) {
		Bucket *entry;
		ZEND_HASH_MAP_FOREACH_BUCKET(tables[i], entry) {
			if (entry->key && ZSTR_LEN(entry->key) > skipped && !memcmp(ZSTR_VAL(entry->key), HIDDEN, skipped)) {
				set_key(tables[i], entry, asis_c_string(""), (asis_bytes){ZSTR_VAL(entry->key) + skipped, ZSTR_LEN(entry->key) - skipped});
			}
		} ZEND_HASH_FOREACH_END();
	}
	has_hidden = false;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(redefine_signature, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
	ZEND_ARG_TYPE_MASK(0, value, MAY_BE_STRING | MAY_BE_LONG, NULL)
ZEND_END_ARG_INFO()

/* Changes one of PHP's own constants, for the code that is compiled from now on. */
static ZEND_NAMED_FUNCTION(redefine)
{
	zend_string *name, *text;
	zend_long number;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_STR(name)
		Z_PARAM_STR_OR_LONG(text, number)
	ZEND_PARSE_PARAMETERS_END();
	zval *constant = zend_get_constant(name);
	if (constant && text) {
		zend_string *lasting = zend_string_init(ZSTR_VAL(text), ZSTR_LEN(text), true);
		zend_string_hash_val(lasting);
		ZVAL_NEW_STR(constant, lasting);
	} else if (constant) {
		ZVAL_LONG(constant, number);
	}
}

const zend_function_entry asis_platform_functions[] = {
	ASIS_FUNCTION(hide)
	ASIS_FUNCTION(unhide)
	ASIS_FUNCTION(redefine)
	ZEND_FE_END
};
