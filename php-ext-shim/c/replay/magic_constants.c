/* Compiles `__DIR__` and `__FILE__` to what the program is to see. */
#include "internal.h"
#include "zend_language_parser.h"

static zend_ast_process_t next_ast_process;

static zend_ast *root_and(const char *scheme, const char *rest, size_t length, uint32_t line)
{
	uint32_t outer_line = CG(zend_lineno);
	CG(zend_lineno) = line;
	zend_ast *name = zend_ast_create_zval_from_str(zend_string_copy(asis_root_constant()));
	name->attr = ZEND_NAME_FQ;
	zend_ast *path = zend_ast_create_binary_op(ZEND_CONCAT, zend_ast_create(ZEND_AST_CONST, name),
		zend_ast_create_zval_from_str(zend_string_init(rest, length, false)));
	if (*scheme) {
		path = zend_ast_create_binary_op(ZEND_CONCAT, zend_ast_create_zval_from_str(zend_string_init(scheme, strlen(scheme), false)), path);
	}
	CG(zend_lineno) = outer_line;
	return path;
}

/* `file` is relative to the root and starts with a slash, and `scheme` comes before the root. Without a
 * scheme it is whole: that is for a copy, which only one root ever sees. */
static void rewrite(zend_ast **slot, const char *scheme, asis_bytes file)
{
	zend_ast *ast = *slot, **children;
	uint32_t count;
	if (!ast) {
		return;
	}
	if (ast->kind == ZEND_AST_MAGIC_CONST && (ast->attr == T_FILE || ast->attr == T_DIR)) {
		if (ast->attr == T_DIR) {
			file.length = (const char *) memrchr(file.start, '/', file.length) - file.start;
		}
		*slot = scheme ? root_and(scheme, file.start, file.length, ast->lineno)
			: zend_ast_create_zval_from_str(zend_string_init(file.start, file.length, false));
		return;
	}
	if (zend_ast_is_list(ast)) {
		children = zend_ast_get_list(ast)->child;
		count = zend_ast_get_list(ast)->children;
	} else if (ast->kind >> ZEND_AST_SPECIAL_SHIFT & 1) {
		children = ((zend_ast_decl *) ast)->child;
		count = ast->kind >= ZEND_AST_FUNC_DECL ? sizeof ((zend_ast_decl *) ast)->child / sizeof *children : 0;
	} else {
		children = ast->child;
		count = zend_ast_get_num_children(ast);
	}
	for (uint32_t i = 0; i < count; i++) {
		rewrite(&children[i], scheme, file);
	}
}

static void on_ast(zend_ast *ast)
{
	const char *scheme = strncmp(ZSTR_VAL(CG(compiled_filename)), ZEND_STRL("phar://")) ? "" : "phar://";
	asis_bytes file = {ZSTR_VAL(CG(compiled_filename)) + strlen(scheme), ZSTR_LEN(CG(compiled_filename)) - strlen(scheme)};
	const char *original = asis_original_of(file.start), *within = asis_path_within_root(file);
	if (original) {
		rewrite(&ast, NULL, asis_c_string(original));
	} else if (within) {
		rewrite(&ast, scheme, asis_c_string(within));
	}
	if (next_ast_process) {
		next_ast_process(ast);
	}
}

void asis_magic_constants_startup(void)
{
	next_ast_process = zend_ast_process;
	zend_ast_process = on_ast;
}
