/* Knows when code is being loaded, and reports each file so that replay can load it the same way. */
#include "internal.h"
#include "SAPI.h"

/* A file of settings may declare a few helpers. */
#define FUNCTIONS_IN_SETTINGS 4

uint32_t asis_autoload_depth;

/* The class whose autoloader has not yet included a file. */
static const zend_string *wanted_class;

static zend_class_entry *(*engine_autoload)(zend_string *name, zend_string *lower_name);
static zend_op_array *(*engine_compile)(zend_file_handle *file, int type);
static zend_op_array *(*engine_eval)(zend_string *source, const char *name, zend_compile_position position);

static zend_class_entry *on_autoload(zend_string *name, zend_string *lower_name)
{
	zend_class_entry *volatile class = NULL;
	if (asis_hooks.before_autoload) {
		asis_hooks.before_autoload();
	}
	wanted_class = name;
	asis_autoload_depth++;
	volatile bool bailed_out = false;
	zend_try {
		class = engine_autoload(name, lower_name);
	} zend_catch {
		bailed_out = true;
	} zend_end_try();
	asis_autoload_depth--;
	wanted_class = NULL;
	if (bailed_out) {
		zend_bailout();
	}
	if (asis_hooks.after_autoload) {
		asis_hooks.after_autoload();
	}
	return class;
}

/* Not every server marks it, and the built-in one does not even name its router. */
static bool is_entry_script(const zend_file_handle *file)
{
	const char *requested = SG(request_info).path_translated;
	bool is_router = !strcmp(sapi_module.name, "cli-server") && zend_hash_num_elements(&EG(included_files)) <= 1
		&& !asis_is(asis_string(file->filename), INI_STR("auto_prepend_file") ?: "");
	return file->primary_script
		|| (!EG(current_execute_data) && (is_router || (requested && !strcmp(ZSTR_VAL(file->filename), requested))));
}

static bool has_opcode(const zend_op_array *code, uint8_t opcode)
{
	for (const zend_op *op = code->opcodes; op < code->opcodes + code->last; op++) {
		if (op->opcode == opcode) {
			return true;
		}
	}
	return false;
}

static bool declares_constants(const zend_op_array *code)
{
	for (int i = 0; i < code->last_literal; i++) {
		if (Z_TYPE(code->literals[i]) == IS_STRING && zend_string_equals_literal(Z_STR(code->literals[i]), "define")) {
			return true;
		}
	}
	return has_opcode(code, ZEND_DECLARE_CONST);
}

/* No autoloader finds functions and constants, so whether a test had them would depend on the tests
 * before it. A traced file is loaded anyway, for the sake of its own functions. */
static bool is_needed_from_the_start(const zend_op_array *code, bool has_functions)
{
	asis_bytes path = asis_string(code->filename);
	has_functions = has_functions || has_opcode(code, ZEND_DECLARE_FUNCTION);
	if (asis_autoload_depth && asis_is_in_project(path)) {
		return has_functions || declares_constants(code);
	}
	return has_functions && !asis_traces_file(code->filename);
}

/* A generated subclass of a traced one, such as a proxy, may be gone by the time of replay. */
static const zend_class_entry *subclass_of_traced(uint32_t known_classes)
{
	const zend_class_entry *class;
	uint32_t new_classes = zend_hash_num_elements(EG(class_table)) - known_classes;
	ZEND_HASH_REVERSE_FOREACH_PTR(EG(class_table), class) {
		if (!new_classes--) {
			break;
		}
		const zend_class_entry *parent = !class->parent || (class->ce_flags & ZEND_ACC_RESOLVED_PARENT) ? class->parent
			: zend_hash_find_ptr_lc(EG(class_table), class->parent_name);
		if (parent && parent->type == ZEND_USER_CLASS && !(class->ce_flags & ZEND_ACC_ANON_CLASS)
				&& asis_traces_file(parent->info.user.filename)) {
			return class;
		}
	} ZEND_HASH_FOREACH_END();
	return NULL;
}

/* Replay needs the text of a file that no checkout has. Which those are is not known here, but they
 * are settings, drivers and generated subclasses, not libraries. */
static void report_contents(const zend_file_handle *file, const zend_op_array *code, uint32_t known_classes, uint32_t new_functions)
{
	asis_bytes path = asis_string(code->filename), none = {NULL, 0};
	const zend_class_entry *subclass = subclass_of_traced(known_classes);
	char asked[MAXPATHLEN];
	bool is_driver = is_entry_script(file) && !strcmp(sapi_module.name, "cli");
	if (subclass) {
		asis_report_source(ASIS_CAUSE_SUBCLASS, path, asis_string(subclass->name));
	} else if (!is_driver && (zend_hash_num_elements(EG(class_table)) > known_classes || new_functions > FUNCTIONS_IN_SETTINGS)) {
		return;
	}
	/* A deployment may link its settings into the project. */
	if (!asis_is_in_project(path) && *ZSTR_VAL(file->filename) == '/'
			&& expand_filepath_with_mode(ZSTR_VAL(file->filename), asked, NULL, 0, CWD_EXPAND) && asis_is_in_project(asis_c_string(asked))) {
		asis_report_source(ASIS_CAUSE_REQUIRED, path = asis_c_string(asked), none);
	}
	asis_report_contents(path);
}

static void report(const zend_file_handle *file, const zend_op_array *code, bool has_functions)
{
	const zend_execute_data *includer = EG(current_execute_data);
	asis_bytes path = asis_string(code->filename), none = {NULL, 0};
	if (includer && is_needed_from_the_start(code, has_functions)) {
		asis_report_source(ASIS_CAUSE_INCLUDED, path, none);
	}
	if (wanted_class) {
		asis_report_source(ASIS_CAUSE_AUTOLOADED, path, asis_string(wanted_class));
		wanted_class = NULL;
	} else if (is_entry_script(file)) {
		asis_report_source(strcmp(sapi_module.name, "cli") ? ASIS_CAUSE_WEB_ENTRY : ASIS_CAUSE_CLI_ENTRY, path, none);
	} else if (!asis_autoload_depth && (!includer || (includer->func && !includer->func->common.function_name))) {
		asis_report_source(ASIS_CAUSE_INCLUDED, path, none);
	} else {
		asis_report_source(ASIS_CAUSE_REQUIRED, path, none);
	}
}

static zend_op_array *compile(zend_file_handle *file, int type)
{
	zend_op_array *volatile code = NULL;
	asis_compile_depth++;
	zend_try {
		code = engine_compile(file, type);
	} zend_catch {
		asis_compile_depth--;
		zend_bailout();
	} zend_end_try();
	asis_compile_depth--;
	return code;
}

/* An observer would miss the files that only declare things: the engine never runs those. */
static zend_op_array *on_compile(zend_file_handle *file, int type)
{
	/* The compiler would put the values of known constants in the place of their names. */
	CG(compiler_options) |= asis_is_recording() ? ZEND_COMPILE_NO_CONSTANT_SUBSTITUTION : 0;
	uint32_t functions = zend_hash_num_elements(EG(function_table)), classes = zend_hash_num_elements(EG(class_table));
	zend_op_array *code = compile(file, type);
	if (code && (asis_is_recording() || asis_is_replaying())) {
		asis_learn_class_needs(asis_is_recording());
	}
	if (code && asis_is_recording()) {
		/* Whether the program has just written it shows only now. */
		asis_traces_file(code->filename);
		asis_name_closures_of(code);
		report(file, code, zend_hash_num_elements(EG(function_table)) > functions);
		report_contents(file, code, classes, zend_hash_num_elements(EG(function_table)) - functions);
		asis_request_compiled(code, is_entry_script(file));
		asis_note_loaded(zend_string_hash_val(code->filename));
	}
	return code;
}

static zend_op_array *on_eval(zend_string *source, const char *name, zend_compile_position position)
{
	uint32_t classes = zend_hash_num_elements(EG(class_table));
	zend_op_array *code = engine_eval(source, name, position);
	const zend_class_entry *subclass = code && asis_is_recording() ? subclass_of_traced(classes) : NULL;
	if (subclass) {
		asis_report_evaluated(asis_string(subclass->name), asis_string(source));
	}
	return code;
}

static bool declares_function(const zend_string *path)
{
	const zend_function *function;
	ZEND_HASH_REVERSE_FOREACH_PTR(EG(function_table), function) {
		if (function->type != ZEND_USER_FUNCTION) {
			break;
		}
		if (zend_string_equals(function->op_array.filename, path)) {
			return true;
		}
	} ZEND_HASH_FOREACH_END();
	return false;
}

static bool report_classes_of(const zend_string *path)
{
	bool found = false;
	const zend_class_entry *class;
	ZEND_HASH_FOREACH_PTR(EG(class_table), class) {
		if (class->type == ZEND_USER_CLASS && !(class->ce_flags & ZEND_ACC_ANON_CLASS)
			&& zend_string_equals(class->info.user.filename, path)) {
			asis_report_source(ASIS_CAUSE_AUTOLOADED, asis_string(path), asis_string(class->name));
			found = true;
		}
	} ZEND_HASH_FOREACH_END();
	return found;
}

/* For a process joined in mid-run. Why it loaded each file is no longer known. One that declares
 * only classes counts as autoloaded, since its parents may come later in the list. */
void asis_report_loaded_files(void)
{
	/* The script comes first, unless the code was given with -r or on stdin. */
	bool is_entry = SG(request_info).path_translated && strcmp(SG(request_info).path_translated, "Standard input code");
	const zend_string *path;
	ZEND_HASH_FOREACH_STR_KEY(&EG(included_files), path) {
		if (is_entry) {
			is_entry = false;
			asis_driver = path;
			asis_report_source(ASIS_CAUSE_CLI_ENTRY, asis_string(path), (asis_bytes){NULL, 0});
		} else if (declares_function(path) || !report_classes_of(path)) {
			asis_report_source(ASIS_CAUSE_INCLUDED, asis_string(path), (asis_bytes){NULL, 0});
			asis_report_contents(asis_string(path));
		}
	} ZEND_HASH_FOREACH_END();
}

void asis_watch_autoloading(void)
{
	engine_autoload = zend_autoload;
	zend_autoload = on_autoload;
}

/* Called once requests run, so as to come outside opcache and see its hits too. */
void asis_watch_compiling(void)
{
	if (!engine_compile) {
		engine_compile = zend_compile_file;
		zend_compile_file = on_compile;
		engine_eval = zend_compile_string;
		zend_compile_string = on_eval;
	}
}

void asis_unwatch_loading(void)
{
	if (zend_autoload == on_autoload) {
		zend_autoload = engine_autoload;
	}
	if (zend_compile_file == on_compile) {
		zend_compile_file = engine_compile;
	}
	if (zend_compile_string == on_eval) {
		zend_compile_string = engine_eval;
	}
}
