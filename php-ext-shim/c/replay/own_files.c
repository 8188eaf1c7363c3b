/* The calls that need no tape, since they only read the project's files or use a cache in the overlay.
 * What they tell is the same in every checkout: folders are listed by name, and files have one age. */
#include "internal.h"
#include "ext/spl/spl_directory.h"
#include "ext/standard/file.h"
#include <dirent.h>

/* 2000-01-01, so that every cache is newer than its source. */
#define CHECKOUT_TIME 946684800

typedef struct {
	struct dirent **entries;
	int count, next;
	char path[];
} listing;

static php_stream_wrapper_ops plain_files;
static const php_stream_wrapper_ops *engine_ops;

static ssize_t read_entry(php_stream *stream, char *buffer, size_t size)
{
	listing *folder = stream->abstract;
	if (size != sizeof(php_stream_dirent)) {
		return -1;
	}
	if ((stream->eof = folder->next == folder->count)) {
		return 0;
	}
	php_stream_dirent *entry = memset(buffer, 0, size);
	snprintf(entry->d_name, sizeof entry->d_name, "%s", folder->entries[folder->next++]->d_name);
	return size;
}

static int close_listing(php_stream *stream, int closes_handle)
{
	listing *folder = stream->abstract;
	while (folder->count) {
		free(folder->entries[--folder->count]);
	}
	free(folder->entries);
	efree(folder);
	return 0;
}

static int rewind_listing(php_stream *stream, zend_off_t offset, int whence, zend_off_t *position)
{
	return ((listing *) stream->abstract)->next = 0;
}

static const php_stream_ops listing_ops = {.read = read_entry, .close = close_listing, .label = "dir", .seek = rewind_listing};

static int by_name(const struct dirent **first, const struct dirent **second)
{
	return strcmp((*first)->d_name, (*second)->d_name);
}

static php_stream *list(php_stream_wrapper *wrapper, const char *path, const char *mode, int options, zend_string **opened,
	php_stream_context *context STREAMS_DC)
{
	php_stream *unsorted = engine_ops->dir_opener(wrapper, path, mode, options, opened, context STREAMS_REL_CC);
	struct dirent **entries;
	int count = unsorted && !(options & STREAM_USE_GLOB_DIR_OPEN) ? scandir(path, &entries, NULL, by_name) : -1;
	if (count < 0) {
		return unsorted;
	}
	php_stream_close(unsorted);
	listing *folder = emalloc(sizeof *folder + strlen(path) + 1);
	*folder = (listing){entries, count, 0};
	strcpy(folder->path, path);
	return php_stream_alloc(&listing_ops, folder, 0, mode);
}

void asis_own_files_startup(void)
{
	engine_ops = php_plain_files_wrapper.wops;
	plain_files = *engine_ops;
	plain_files.dir_opener = list;
	php_plain_files_wrapper.wops = &plain_files;
}

void asis_own_files_shutdown(void)
{
	if (php_plain_files_wrapper.wops == &plain_files) {
		php_plain_files_wrapper.wops = engine_ops;
	}
}

/* What the tape made has no path. */
static const char *path_of_handle(const asis_outside_call *call)
{
	if (call->receiver && instanceof_function(call->receiver->ce, spl_ce_SplFileInfo)) {
		const spl_filesystem_object *file = (void *) ((char *) call->receiver - XtOffsetOf(spl_filesystem_object, std));
		const zend_string *path = file->type == SPL_FS_DIR ? file->path : file->file_name;
		return path ? ZSTR_VAL(path) : NULL;
	}
	const zval *first = call->frame && ZEND_CALL_NUM_ARGS(call->frame) ? ZEND_CALL_ARG(call->frame, 1) : NULL;
	if (call->receiver && zend_string_equals_literal(call->receiver->ce->name, "Directory")) {
		first = OBJ_PROP_NUM(call->receiver, 1);
	}
	if (!first || Z_TYPE_P(first) != IS_RESOURCE || Z_RES_TYPE_P(first) != php_file_le_stream()) {
		return NULL;
	}
	const php_stream *stream = Z_RES_VAL_P(first);
	return stream->ops == &listing_ops ? ((listing *) stream->abstract)->path
		: stream->wrapper == &php_plain_files_wrapper ? stream->orig_path : NULL;
}

static bool is_code(const char *path)
{
	const char *dot = strrchr(path, '.');
	return dot && !strcmp(dot, ".php");
}

asis_file_use asis_file_use_of(const asis_outside_call *call)
{
	const asis_rule *rule = call->rule;
	bool reads = asis_has(call, ASIS_ATTRIBUTE_READS_FILE) || (rule->permission == ASIS_PERMISSION_WHILE_LOADING && rule->kind != ASIS_EXCHANGE_KIND_EFFECT);
	asis_file_use use = {.changes = !reads && asis_has(call, ASIS_ATTRIBUTE_CHANGES_FILE)};
	/* Where a test runs that nobody has read yet, a local secret must stay out of its reach. */
	if ((!reads && !use.changes) || asis_fence.unread) {
		return use;
	}
	const char *path = path_of_handle(call);
	use.is_on_handle = path;
	use.owner = path ? asis_owner_of_path(path) : ASIS_OWNER_NONE;
	for (uint32_t i = 0; !use.is_on_handle && call->frame && i < ZEND_CALL_NUM_ARGS(call->frame); i++) {
		const zval *argument = asis_path_argument(call->frame, i);
		asis_owner owner = argument ? asis_owner_of_path(Z_STRVAL_P(argument)) : use.owner;
		use.owner = path && owner != use.owner ? ASIS_OWNER_NONE : owner;
		path = argument ? Z_STRVAL_P(argument) : path;
	}
	use.is_of_code = path && is_code(path);
	return use;
}

/* Whether it may run inside a replayed call, where the tape has no answer. */
bool asis_needs_no_tape(asis_file_use use)
{
	return use.owner == ASIS_OWNER_CACHE || (use.owner == ASIS_OWNER_PROJECT && !use.changes);
}

void asis_hide_age(zval *answer)
{
	if (Z_TYPE_P(answer) == IS_LONG) {
		ZVAL_LONG(answer, CHECKOUT_TIME);
	}
	static const char *const times[] = {"atime", "mtime", "ctime"};
	for (int i = 0; Z_TYPE_P(answer) == IS_ARRAY && i < 3; i++) {
		add_assoc_long(answer, times[i], CHECKOUT_TIME);
		add_index_long(answer, 8 + i, CHECKOUT_TIME);
	}
}
