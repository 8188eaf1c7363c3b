/* Gives one file other source, as it is included. Everything else about the file stays as it is. */
#include "internal.h"

static zend_op_array *(*engine_compile)(zend_file_handle *file, int type);
static zend_string *mutated_path, *mutated_source;

static zend_op_array *on_compile(zend_file_handle *file, int type)
{
	zend_string *path = !mutated_path ? NULL : file->opened_path ?: zend_resolve_path(file->filename);
	if (!path || !zend_string_equals(path, mutated_path)) {
		return engine_compile(file, type);
	}
	/* The file is not opened, since opcache only pretends to open one that it holds. */
	file->opened_path = path;
	zend_hash_add_empty_element(&EG(included_files), path);
	file->len = ZSTR_LEN(mutated_source);
	file->buf = memcpy(ecalloc(1, file->len + ZEND_MMAP_AHEAD), ZSTR_VAL(mutated_source), file->len);
	/* Past opcache, which would answer with the original, or keep the mutant for other forks. */
	return compile_file(file, type);
}

/* Hooks that are set after this see the substitute being compiled. */
void asis_expect_substitute(void)
{
	if (!engine_compile) {
		engine_compile = zend_compile_file;
		zend_compile_file = on_compile;
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(substitute_signature, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, path, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, source, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* From now on, this is what the file holds when it is included. */
static ZEND_NAMED_FUNCTION(substitute)
{
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_STR(mutated_path)
		Z_PARAM_STR(mutated_source)
	ZEND_PARSE_PARAMETERS_END();
	zend_string_addref(mutated_path);
	zend_string_addref(mutated_source);
	asis_expect_substitute();
}

const zend_function_entry asis_substitute_functions[] = {
	ASIS_FUNCTION(substitute)
	ZEND_FE_END
};
