/* Puts a mutant in the place of the project's code, in a fork that is thrown away afterwards:
 * a function that is loaded gets new opcodes. A file that is not gets new source, in substitute.c. */
#include "internal.h"
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include "zend_closures.h"
#include "zend_exceptions.h"

/* Shared with the forks, which set it as they run out of time. */
static volatile bool *has_overrun;

static void on_overrun(int signal)
{
	*has_overrun = true;
	_exit(1);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(expect_mutants_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

/* To be called once, before the code is loaded. */
static ZEND_NAMED_FUNCTION(expect_mutants)
{
	ZEND_PARSE_PARAMETERS_NONE();
	/* A call to a known function would be compiled with the size of its frame, which a mutant changes. */
	CG(compiler_options) |= ZEND_COMPILE_IGNORE_USER_FUNCTIONS;
	asis_expect_substitute();
	has_overrun = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (has_overrun == MAP_FAILED) {
		zend_throw_error(NULL, "asis cannot share memory with its forks: %s", strerror(errno));
	}
	signal(SIGVTALRM, on_overrun);
	pthread_atfork(NULL, NULL, asis_set_objects_apart);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(allow_signature, 0, 1, IS_DOUBLE, 0)
	ZEND_ARG_TYPE_INFO(0, milliseconds, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* Ends this fork after so much more CPU time, so that a busy machine kills no mutant. Returns the
 * milliseconds that it has used. */
static ZEND_NAMED_FUNCTION(allow)
{
	zend_long ms;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_LONG(ms)
	ZEND_PARSE_PARAMETERS_END();
	struct timespec used;
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	RETURN_DOUBLE(used.tv_sec * 1e3 + used.tv_nsec / 1e6);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(overran_signature, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

/* Whether a fork has run out of its time since this was last asked. */
static ZEND_NAMED_FUNCTION(overran)
{
	ZEND_PARSE_PARAMETERS_NONE();
	RETVAL_BOOL(*has_overrun);
	*has_overrun = false;
}

typedef struct {
	const zend_op_array *mutant;
	uint32_t copies;
	bool has_run, is_unfit;
} swapping;

static bool is_closure(const zend_op_array *code)
{
	return (code->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
}

/* Opcodes find static and captured variables by position. */
static bool has_same_frame(const zend_op_array *code, const zend_op_array *mutant)
{
	const HashTable *own = code->static_variables, *other = mutant->static_variables;
	uint32_t count = own ? own->nNumUsed : 0;
	bool is_same = count == (other ? other->nNumUsed : 0) && !((code->fn_flags ^ mutant->fn_flags) & ZEND_ACC_GENERATOR);
	for (uint32_t i = 0; is_same && i < count; i++) {
		is_same = zend_string_equals(own->arData[i].key, other->arData[i].key);
	}
	return is_same;
}

/* Nothing is freed. Without a count of references, the engine frees nothing of it either. */
static void overwrite(zend_op_array *code, const zend_op_array *mutant)
{
#define TAKE(field) code->field = mutant->field
	TAKE(opcodes), TAKE(last), TAKE(literals), TAKE(last_literal), TAKE(vars), TAKE(last_var), TAKE(T);
	TAKE(live_range), TAKE(last_live_range), TAKE(try_catch_array), TAKE(last_try_catch);
	TAKE(dynamic_func_defs), TAKE(num_dynamic_func_defs), TAKE(cache_size);
#undef TAKE
	code->refcount = NULL;
	/* Callers that know the function take its cache to be there. */
	if (RUN_TIME_CACHE(code)) {
		ZEND_MAP_PTR_SET(code->run_time_cache, ecalloc(1, code->cache_size));
	}
}

/* Traits and closures copy a function. replay/suite/php/Values/Closures.php wraps a closure in another
 * on the same line, so it is the innermost that counts. */
static bool swap_within(swapping *swap, zend_op_array *code)
{
	const zend_op_array *mutant = swap->mutant;
	if (code->type != ZEND_USER_FUNCTION || code->line_start > mutant->line_start || code->line_end < mutant->line_start
			|| !zend_string_equals(code->filename, mutant->filename)) {
		return false;
	}
	bool is_inside = code->opcodes == mutant->opcodes;
	for (uint32_t i = 0; i < code->num_dynamic_func_defs && code->opcodes != mutant->opcodes; i++) {
		is_inside |= swap_within(swap, code->dynamic_func_defs[i]);
	}
	if (is_inside || code->line_start != mutant->line_start || is_closure(code) != is_closure(mutant)) {
		return is_inside;
	}
	swap->copies++;
	swap->has_run |= RUN_TIME_CACHE(code) != NULL;
	swap->is_unfit |= !has_same_frame(code, mutant);
	overwrite(code, mutant);
	return true;
}

static void swap_everywhere(swapping *swap)
{
	zend_function *function;
	zend_class_entry *class;
	ZEND_HASH_REVERSE_FOREACH_PTR(EG(function_table), function) {
		if (function->type != ZEND_USER_FUNCTION) {
			break;
		}
		swap_within(swap, &function->op_array);
	} ZEND_HASH_FOREACH_END();
	ZEND_HASH_FOREACH_PTR(EG(class_table), class) {
		if (class->type == ZEND_USER_CLASS) {
			ZEND_HASH_FOREACH_PTR(&class->function_table, function) {
				swap_within(swap, &function->op_array);
			} ZEND_HASH_FOREACH_END();
		}
	} ZEND_HASH_FOREACH_END();
	for (uint32_t handle = 1; handle < EG(objects_store).top; handle++) {
		zend_object *object = EG(objects_store).object_buckets[handle];
		if (IS_OBJ_VALID(object) && object->ce == zend_ce_closure) {
			swap_within(swap, (zend_op_array *) &zend_get_closure_method_def(object)->op_array);
		}
	}
}

/* The one function or method that `file` declares. Its class is the last to have been added. */
static const zend_op_array *only_function(const zend_op_array *file)
{
	const zend_op_array *method = NULL;
	zend_class_entry *class;
	if (file->num_dynamic_func_defs) {
		return file->dynamic_func_defs[0];
	}
	ZEND_HASH_REVERSE_FOREACH_PTR(CG(class_table), class) {
		ZEND_HASH_FOREACH_PTR(&class->function_table, method) {
			return method;
		} ZEND_HASH_FOREACH_END();
	} ZEND_HASH_FOREACH_END();
	return method;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(swap_signature, 0, 3, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, path, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, source, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, isClosure, _IS_BOOL, 1)
ZEND_END_ARG_INFO()

/* Compiles source, which may throw or be fatal. Unless `isClosure` is null, its one function
 * replaces the one that starts on that line of the file. Returns "swapped", "late" if the original
 * has run already, "absent" if the file is not loaded, or "unfit" if this fork is of no use. */
static ZEND_NAMED_FUNCTION(swap)
{
	zend_string *path, *source;
	bool wants_closure, only_compiles;
	ZEND_PARSE_PARAMETERS_START(3, 3)
		Z_PARAM_STR(path)
		Z_PARAM_STR(source)
		Z_PARAM_BOOL_OR_NULL(wants_closure, only_compiles)
	ZEND_PARSE_PARAMETERS_END();

	const zend_op_array *file = zend_compile_string(source, ZSTR_VAL(path), ZEND_COMPILE_POSITION_AT_SHEBANG);
	if (!file || only_compiles) {
		RETURN_STRING("unfit");
	}
	const zend_op_array *function = only_function(file);
	swapping swap = {.mutant = wants_closure ? function->dynamic_func_defs[0] : function};
	swap_everywhere(&swap);
	bool is_missed = !swap.copies && zend_hash_exists(&EG(included_files), path);
	RETURN_STRING(swap.is_unfit || is_missed ? "unfit" : !swap.copies ? "absent" : swap.has_run ? "late" : "swapped");
}

const zend_function_entry asis_mutant_functions[] = {
	ASIS_FUNCTION(expect_mutants)
	ASIS_FUNCTION(allow)
	ASIS_FUNCTION(overran)
	ASIS_FUNCTION(swap)
	ZEND_FE_END
};
