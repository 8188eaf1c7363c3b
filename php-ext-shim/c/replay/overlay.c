/* Knows whose a file is, and where replay keeps its own copies: the caches that the application makes
 * again, and the world's files that the recording holds. Paths are absolute, as the program sees them.
 * A copy lies at such a path below `made` or `given`. */
#include "internal.h"
#include "zend_smart_str.h"
#include <sys/mman.h>

asis_overlay_state asis_overlay;

static zend_string *folder, *made, *given;
/* Globs from the project's root, or absolute ones. */
static zval caches, world;

static bool lies_in(const char *path, const zend_string *top)
{
	return top && !strncmp(path, ZSTR_VAL(top), ZSTR_LEN(top)) && (path[ZSTR_LEN(top)] == '/' || !path[ZSTR_LEN(top)]);
}

bool asis_has_overlay(void)
{
	return folder;
}

/* For a real path. A signal handler may ask. */
bool asis_is_in_overlay(const char *path)
{
	return lies_in(path, folder) && !strstr(path, "/../");
}

/* For a real path: what the program sees it as, or NULL if it is no copy. */
const char *asis_original_of(const char *path)
{
	const zend_string *top = lies_in(path, made) ? made : lies_in(path, given) ? given : NULL;
	return top ? path + ZSTR_LEN(top) : NULL;
}

static bool is_matched(const zval *globs, const char *path, const zend_string *root)
{
	const zval *glob;
	if (!folder) {
		return false;
	}
	ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(globs), glob) {
		bool is_absolute = Z_STRVAL_P(glob)[0] == '/';
		if ((is_absolute || lies_in(path, root))
				&& asis_glob_matches(asis_string(Z_STR_P(glob)), asis_c_string(is_absolute ? path : path + ZSTR_LEN(root)))) {
			return true;
		}
	} ZEND_HASH_FOREACH_END();
	return false;
}

/* For the temporary files of code that makes a cache. The program sees its real path. */
zend_string *asis_temporary_folder(void)
{
	return zend_string_copy(folder);
}

asis_owner asis_owner_of(const char *path, const zend_string *root)
{
	if (lies_in(path, folder)) {
		return ASIS_OWNER_CACHE;
	}
	if (is_matched(&world, path, root)) {
		return ASIS_OWNER_WORLD;
	}
	return is_matched(&caches, path, root) ? ASIS_OWNER_CACHE : lies_in(path, root) ? ASIS_OWNER_PROJECT : ASIS_OWNER_NONE;
}

/* Where the copy of a file lies, or NULL if the file itself is used. */
zend_string *asis_copy_of(const char *path, asis_owner owner)
{
	const zend_string *top = owner == ASIS_OWNER_CACHE ? made : owner == ASIS_OWNER_WORLD ? given : NULL;
	asis_overlay.has_met_cache |= owner == ASIS_OWNER_CACHE;
	return top && !lies_in(path, folder) ? zend_string_concat2(ZSTR_VAL(top), ZSTR_LEN(top), path, strlen(path)) : NULL;
}

/* Makes each copy's path the original's. Returns NULL if the text names none. */
zend_string *asis_without_overlay(const zend_string *text)
{
	smart_str result = {0};
	const char *copied = ZSTR_VAL(text), *end = copied + ZSTR_LEN(text), *at = copied;
	while (folder && (at = zend_memnstr(at, ZSTR_VAL(folder), ZSTR_LEN(folder), end))) {
		const char *original = asis_original_of(at);
		if (original) {
			smart_str_appendl(&result, copied, at - copied);
			copied = original;
		}
		at = original ?: at + 1;
	}
	if (copied == ZSTR_VAL(text)) {
		return NULL;
	}
	smart_str_appendl(&result, copied, end - copied);
	return smart_str_extract(&result);
}

void asis_overlay_start_request(void)
{
	folder = made = given = NULL;
	ZVAL_UNDEF(&caches);
	ZVAL_UNDEF(&world);
	asis_overlay.has_met_cache = asis_overlay.is_making = false;
}

static zend_string *kept(const zend_string *text)
{
	return zend_string_init_interned(ZSTR_VAL(text), ZSTR_LEN(text), false);
}

static void keep_globs(zval *into, HashTable *globs)
{
	zval *glob;
	zval_ptr_dtor(into);
	array_init(into);
	ZEND_HASH_FOREACH_VAL(globs, glob) {
		add_next_index_str(into, zval_get_string(glob));
	} ZEND_HASH_FOREACH_END();
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(lay_over_signature, 0, 6, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, folder, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, made, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, given, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, caches, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, world, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, isMaking, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

/* `made` and `given` lie within the folder. The first folder that is named stays. */
static ZEND_NAMED_FUNCTION(lay_over)
{
	zend_string *top, *for_caches, *for_world;
	HashTable *cache_globs, *world_globs;
	ZEND_PARSE_PARAMETERS_START(6, 6)
		Z_PARAM_PATH_STR(top)
		Z_PARAM_PATH_STR(for_caches)
		Z_PARAM_PATH_STR(for_world)
		Z_PARAM_ARRAY_HT(cache_globs)
		Z_PARAM_ARRAY_HT(world_globs)
		Z_PARAM_BOOL(asis_overlay.is_making)
	ZEND_PARSE_PARAMETERS_END();
	if (!asis_overlay.changes) {
		void *shared = mmap(NULL, sizeof *asis_overlay.changes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (shared == MAP_FAILED) {
			zend_throw_error(NULL, "asis cannot map memory: %s", strerror(errno));
			RETURN_THROWS();
		}
		asis_overlay.changes = shared;
	}
	keep_globs(&caches, cache_globs);
	keep_globs(&world, world_globs);
	folder = folder ?: kept(top);
	made = kept(for_caches);
	given = kept(for_world);
	asis_overlay.has_met_cache = false;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(cache_changes_signature, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* How often replayed code has changed a cache, in this process and its forks. */
static ZEND_NAMED_FUNCTION(cache_changes)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETURN_LONG(asis_overlay.changes ? *asis_overlay.changes : 0);
}

const zend_function_entry asis_overlay_functions[] = {
	ASIS_FUNCTION(lay_over)
	ASIS_FUNCTION(cache_changes)
	ZEND_FE_END
};
