/* Lets replayed code believe that the project still lies where it was recorded. Compiled code keeps
 * today's file names, so coverage and mutants see those. Paths are translated where the program
 * hands one to the file system, and where the engine tells it of one. */
#include "internal.h"
#include "zend_exceptions.h"
#include "zend_smart_str.h"

/* The project's root today and as recorded, and the folder of the support code, which stays put. */
static zend_string *today, *recorded, *exempt;
static bool is_moved;

/* The name of the constant that holds the root in the place of `__DIR__` and `__FILE__`. Code that
 * opcache shares can so run at any root. */
static zend_string *root_constant;
static int module_number;

static zend_string *(*engine_resolve)(zend_string *path);
static zend_result (*engine_open)(zend_file_handle *file);
static void (*next_throw_hook)(zend_object *thrown);
static zend_object *(*create_exception)(zend_class_entry *class), *(*create_error_exception)(zend_class_entry *class);
static zend_result (*next_post_startup)(void);

static bool continues_name(unsigned char byte)
{
	return isalnum(byte) || byte >= 0x80 || (byte && strchr("._-~+@", byte));
}

static bool starts_with(const char *text, size_t length, asis_bytes folder)
{
	return length >= folder.length && !memcmp(text, folder.start, folder.length)
		&& (length == folder.length || !continues_name(text[folder.length]));
}

/* One root may lie within the other. The longer then wins, so translating twice does no harm. */
static bool is_under(const char *text, size_t length, const zend_string *root, const zend_string *other)
{
	return starts_with(text, length, asis_string(root))
		&& !(ZSTR_LEN(other) > ZSTR_LEN(root) && starts_with(text, length, asis_string(other)))
		&& !(exempt && starts_with(text, length, asis_string(exempt)));
}

/* Replaces each mention of a root. Returns NULL if there is none. */
static zend_string *replace(asis_bytes text, const zend_string *from, const zend_string *to)
{
	smart_str result = {0};
	const char *copied = text.start, *end = text.start + text.length;
	for (const char *at = copied; (at = zend_memnstr(at, ZSTR_VAL(from), ZSTR_LEN(from), end));) {
		if ((at > text.start && continues_name(at[-1])) || !is_under(at, end - at, from, to)) {
			at++;
			continue;
		}
		smart_str_appendl(&result, copied, at - copied);
		smart_str_append(&result, to);
		copied = at += ZSTR_LEN(from);
	}
	if (!result.s) {
		return NULL;
	}
	smart_str_appendl(&result, copied, end - copied);
	return smart_str_extract(&result);
}

static bool climb(asis_bytes *folder)
{
	const char *slash = memrchr(folder->start, '/', folder->length);
	folder->length = slash ? slash - folder->start : 0;
	return folder->length;
}

/* What lay beside the recorded root and lies beside today's has moved with it, as in a monorepo. */
static zend_string *beside_today(const zend_string *path)
{
	asis_bytes then = asis_string(recorded), now = asis_string(today);
	while (climb(&then) && climb(&now)) {
		if (starts_with(ZSTR_VAL(path), ZSTR_LEN(path), then)) {
			zend_string *moved = zend_string_concat2(now.start, now.length, ZSTR_VAL(path) + then.length, ZSTR_LEN(path) - then.length);
			if (!access(ZSTR_VAL(moved), F_OK)) {
				return moved;
			}
			zend_string_release(moved);
			break;
		}
	}
	return NULL;
}

static zend_string *as_today(zend_string *path)
{
	if (!is_moved || starts_with(ZSTR_VAL(path), ZSTR_LEN(path), asis_string(exempt))) {
		return zend_string_copy(path);
	}
	zend_string *moved = replace(asis_string(path), recorded, today);
	bool is_outside = !moved && !starts_with(ZSTR_VAL(path), ZSTR_LEN(path), asis_string(today));
	return (is_outside ? beside_today(path) : moved) ?: zend_string_copy(path);
}

/* Spells a local path as the program would, from the top and without dots. `seen` has MAXPATHLEN bytes. */
static bool spell_as_seen(const char *path, const char *folder, char *seen)
{
	char whole[MAXPATHLEN];
	path += strncmp(path, ZEND_STRL("file://")) ? 0 : strlen("file://");
	if (!today || strstr(path, "://") || !expand_filepath_with_mode(path, whole, folder, folder ? strlen(folder) : 0, CWD_EXPAND)) {
		return false;
	}
	const char *original = asis_original_of(whole);
	zend_string *moved = is_moved && !original ? replace(asis_c_string(whole), today, recorded) : NULL;
	snprintf(seen, MAXPATHLEN, "%s", moved ? ZSTR_VAL(moved) : original ?: whole);
	zend_tmp_string_release(moved);
	return !exempt || !starts_with(whole, strlen(whole), asis_string(exempt));
}

asis_owner asis_owner_of_path(const char *path)
{
	char seen[MAXPATHLEN];
	return spell_as_seen(path, NULL, seen) ? asis_owner_of(seen, recorded) : ASIS_OWNER_NONE;
}

/* Its copy in the overlay, or NULL if the file itself is used. A relative path starts at `folder`, or at the working one. */
static zend_string *overlaid(const zend_string *path, const char *folder)
{
	char seen[MAXPATHLEN];
	if (!asis_has_overlay() || !spell_as_seen(ZSTR_VAL(path), folder, seen) || ZSTR_LEN(path) != strlen(ZSTR_VAL(path))) {
		return NULL;
	}
	return asis_copy_of(seen, asis_owner_of(seen, recorded));
}

/* The same for an `include`, which also looks beside the file that runs. Only a copy that is there is found. */
static zend_string *included_copy(const zend_string *path)
{
	char folder[MAXPATHLEN];
	snprintf(folder, sizeof folder, "%s", zend_get_executed_filename());
	zend_dirname(folder, strlen(folder));
	for (int is_beside = 0; is_beside <= (*folder == '/'); is_beside++) {
		zend_string *copy = overlaid(path, is_beside ? folder : NULL);
		if (copy && !access(ZSTR_VAL(copy), F_OK)) {
			return copy;
		}
		zend_tmp_string_release(copy);
	}
	return NULL;
}

/* The test runner and the support code are told the truth. */
bool asis_is_relocated(void)
{
	return (is_moved || asis_has_overlay()) && !asis_in_support_code && !asis_is_runners_turn();
}

/* Gives a reference that the caller releases. */
zend_string *asis_as_recorded(zend_string *text)
{
	if (!asis_is_relocated()) {
		return zend_string_copy(text);
	}
	zend_string *bare = asis_without_overlay(text) ?: zend_string_copy(text);
	zend_string *told = (is_moved ? replace(asis_string(bare), today, recorded) : NULL) ?: zend_string_copy(bare);
	zend_string_release(bare);
	return told;
}

/* For a string, a list of them, or a backtrace. */
void asis_tell_as_recorded(zval *value)
{
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_STRING) {
		zend_string *told = asis_as_recorded(Z_STR_P(value));
		zval_ptr_dtor_str(value);
		ZVAL_STR(value, told);
	} else if (Z_TYPE_P(value) == IS_ARRAY && zend_hash_num_elements(Z_ARRVAL_P(value)) && asis_is_relocated()) {
		SEPARATE_ARRAY(value);
		zval *entry, *part;
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(value), entry) {
			if (Z_TYPE_P(entry) == IS_STRING) {
				asis_tell_as_recorded(entry);
			} else if (Z_TYPE_P(entry) == IS_ARRAY) {
				SEPARATE_ARRAY(entry);
				zend_string *key;
				ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL_P(entry), key, part) {
					/* The arguments of an `include` are the engine's own. */
					if (key && (Z_TYPE_P(part) == IS_STRING || zend_string_equals_literal(key, "args"))) {
						asis_tell_as_recorded(part);
					}
				} ZEND_HASH_FOREACH_END();
			}
		} ZEND_HASH_FOREACH_END();
	}
}

static bool is_listed(const char *list, asis_bytes name)
{
	const char *found = list;
	while ((found = memmem(found + 1, strlen(found + 1), name.start, name.length))) {
		if (found[-1] == ' ' && found[name.length] == ' ') {
			return true;
		}
	}
	return false;
}

/* Whether a built-in's result may hold a path that the engine or the file system has supplied. */
bool asis_tells_paths(asis_bytes builtin)
{
	return is_listed(" realpath readlink tempnam glob getcwd posix_getcwd stream_resolve_include_path get_included_files"
		" get_required_files debug_backtrace SplFileInfo::getPath SplFileInfo::getPathname SplFileInfo::getRealPath"
		" SplFileInfo::getLinkTarget SplFileInfo::__toString FilesystemIterator::key FilesystemIterator::current"
		" ReflectionClass::getFileName ReflectionFunctionAbstract::getFileName ReflectionConstant::getFileName"
		" ReflectionClass::__toString ReflectionFunction::__toString ReflectionMethod::__toString"
		" ReflectionGenerator::getExecutingFile ReflectionGenerator::getTrace ReflectionFiber::getExecutingFile"
		" ReflectionFiber::getTrace Phar::running ", builtin);
}

/* The argument at this index, from 0, if it is a path. */
zval *asis_path_argument(zend_execute_data *call, uint32_t index)
{
	const zend_internal_function *function = &call->func->internal_function;
	zval *argument = ZEND_CALL_ARG(call, index + 1);
	bool is_named = index < function->num_args && !(function->fn_flags & ZEND_ACC_USER_ARG_INFO);
	return is_named && Z_TYPE_P(argument) == IS_STRING && asis_names_path(asis_c_string(function->arg_info[index].name)) ? argument : NULL;
}

/* For a built-in that is about to reach the file system. */
void asis_pass_todays_paths(zend_execute_data *call, bool uses_overlay)
{
	for (uint32_t i = 0; (is_moved || asis_has_overlay()) && i < ZEND_CALL_NUM_ARGS(call); i++) {
		zval *argument = asis_path_argument(call, i);
		if (argument) {
			zend_string *path = (uses_overlay ? overlaid(Z_STR_P(argument), NULL) : NULL) ?: as_today(Z_STR_P(argument));
			zval_ptr_dtor_str(argument);
			ZVAL_STR(argument, path);
		}
	}
}

static zend_string *resolve_today(zend_string *path)
{
	if (!is_moved) {
		return engine_resolve(path);
	}
	__auto_type include_path = PG(include_path);
	zend_string *folders = include_path ? replace(asis_c_string(include_path), recorded, today) : NULL, *real = as_today(path);
	PG(include_path) = folders ? ZSTR_VAL(folders) : include_path;
	zend_string *resolved = engine_resolve(real);
	PG(include_path) = include_path;
	zend_string_release(real);
	zend_tmp_string_release(folders);
	return resolved;
}

/* A file that replay keeps a copy of is never included itself, even if the copy is missing. */
static zend_string *on_resolve(zend_string *path)
{
	if (!asis_has_overlay() || asis_is_runners_turn()) {
		return resolve_today(path);
	}
	zend_string *copy = *ZSTR_VAL(path) == '/' ? overlaid(path, NULL) : NULL;
	zend_string *found = copy ? NULL : resolve_today(path);
	if (!copy && (copy = found ? overlaid(found, NULL) : included_copy(path))) {
		zend_tmp_string_release(found);
	}
	return copy ?: found;
}

static zend_result on_open(zend_file_handle *file)
{
	zend_string *asked = file->filename, *found = asis_has_overlay() ? on_resolve(asked) : NULL;
	file->filename = found && asis_is_in_overlay(ZSTR_VAL(found)) ? zend_string_copy(found) : as_today(asked);
	zend_tmp_string_release(found);
	zend_result result = engine_open(file);
	zend_string_release(file->filename);
	file->filename = asked;
	return result;
}

zend_string *asis_root_constant(void)
{
	return root_constant;
}

/* For a file of the project today: its path from the root, with the first slash. Else NULL. */
const char *asis_path_within_root(asis_bytes file)
{
	bool is_within = today && file.length > ZSTR_LEN(today) && file.start[ZSTR_LEN(today)] == '/' && is_under(file.start, file.length, today, today);
	return is_within ? file.start + ZSTR_LEN(today) : NULL;
}

static void tell_property(zend_object *thrown, zend_known_string_id name)
{
	const zend_class_entry *base = zend_get_exception_base(thrown);
	const zend_property_info *property = zend_hash_find_ptr(&base->properties_info, ZSTR_KNOWN(name));
	asis_tell_as_recorded(OBJ_PROP(thrown, property->offset));
}

static zend_object *on_new_exception(zend_class_entry *class)
{
	zend_object *thrown = (instanceof_function(class, zend_ce_error_exception) ? create_error_exception : create_exception)(class);
	if (asis_is_relocated()) {
		tell_property(thrown, ZEND_STR_FILE);
		tell_property(thrown, ZEND_STR_TRACE);
	}
	return thrown;
}

/* The engine's own messages name the caller's file. */
static void on_throw(zend_object *thrown)
{
	if (thrown && asis_is_relocated()) {
		tell_property(thrown, ZEND_STR_MESSAGE);
	}
	if (next_throw_hook) {
		next_throw_hook(thrown);
	}
}

static zend_result after_startup(void)
{
	create_exception = zend_ce_exception->create_object;
	create_error_exception = zend_ce_error_exception->create_object;
	zend_class_entry *class;
	ZEND_HASH_FOREACH_PTR(CG(class_table), class) {
		if (class->create_object == create_exception || class->create_object == create_error_exception) {
			class->create_object = on_new_exception;
		}
	} ZEND_HASH_FOREACH_END();
	return next_post_startup ? next_post_startup() : SUCCESS;
}

/* Opcache sets its own hooks later, so these are within them. */
void asis_relocation_startup(int module)
{
	module_number = module;
	engine_resolve = zend_resolve_path;
	zend_resolve_path = on_resolve;
	engine_open = zend_stream_open_function;
	zend_stream_open_function = on_open;
	next_throw_hook = zend_throw_exception_hook;
	zend_throw_exception_hook = on_throw;
	next_post_startup = zend_post_startup_cb;
	zend_post_startup_cb = after_startup;
}

static zend_string *kept(asis_bytes text)
{
	return zend_string_init_interned(text.start, text.length, false);
}

static void set_roots(asis_bytes now, asis_bytes then)
{
	char name[32];
	snprintf(name, sizeof name, "ASIS_ROOT_" ZEND_XLONG_FMT, zend_hash_func(now.start, now.length));
	root_constant = kept(asis_c_string(name));
	today = kept(now);
	recorded = kept(then);
	is_moved = !zend_string_equals(today, recorded);
	if (!zend_get_constant(root_constant)) {
		zend_register_null_constant(name, strlen(name), 0, module_number);
	}
	ZVAL_STR_COPY(zend_get_constant(root_constant), recorded);
}

/* Composer's files are compiled before any bootstrap, so a setting tells where the project is. */
void asis_relocation_start_request(const char *root)
{
	today = exempt = NULL;
	is_moved = false;
	if (strlen(root) > 1) {
		set_roots(asis_c_string(root), asis_c_string(root));
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(relocate_signature, 0, 3, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, today, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, recorded, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, exempt, IS_STRING, 0)
ZEND_END_ARG_INFO()

static ZEND_NAMED_FUNCTION(relocate)
{
	zend_string *now, *then, *support;
	ZEND_PARSE_PARAMETERS_START(3, 3)
		Z_PARAM_PATH_STR(now)
		Z_PARAM_PATH_STR(then)
		Z_PARAM_PATH_STR(support)
	ZEND_PARSE_PARAMETERS_END();
	if (ZSTR_LEN(now) > 1 && ZSTR_LEN(then) > 1) {
		exempt = kept(asis_string(support));
		set_roots(asis_string(now), asis_string(then));
	}
}

const zend_function_entry asis_relocation_functions[] = {
	ASIS_FUNCTION(relocate)
	ZEND_FE_END
};
