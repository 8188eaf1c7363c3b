/* The functions through which the tests' support code uses the fence.
 * replay/suite/php/Runtime/Fence.php wraps them. */
#include "internal.h"
#include "zend_exceptions.h"

void asis_enter_suite(void)
{
	asis_fence.has_suite = true;
	asis_raise_kernel_fence();
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(run_signature, 0, 2, IS_LONG, 1)
	ZEND_ARG_TYPE_INFO(0, code, IS_CALLABLE, 0)
	ZEND_ARG_TYPE_INFO(0, loading, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, ownsProcess, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

/* Runs code inside the fence. Returns its exit status if it exited or was stopped. */
static ZEND_NAMED_FUNCTION(run)
{
	zend_fcall_info code;
	zend_fcall_info_cache cache;
	bool is_loading, owns_process = false;
	ZEND_PARSE_PARAMETERS_START(2, 3)
		Z_PARAM_FUNC(code, cache)
		Z_PARAM_BOOL(is_loading)
		Z_PARAM_OPTIONAL
		Z_PARAM_BOOL(owns_process)
	ZEND_PARSE_PARAMETERS_END();

	asis_enter_suite();
	asis_fence_level outer_level = asis_fence.level;
	bool outer_may_unwind = asis_fence.may_unwind;
	int outer_status = EG(exit_status);
	zval result;
	asis_fence.level = is_loading ? ASIS_FENCE_LOADING : owns_process ? ASIS_FENCE_REQUEST : ASIS_FENCE_CALL;
	asis_fence.may_unwind = true;
	EG(exit_status) = 0;
	code.retval = &result;
	zend_call_function(&code, &cache);
	zval_ptr_dtor(&result);
	if (EG(exception) && zend_is_unwind_exit(EG(exception))) {
		zend_clear_exception();
		RETVAL_LONG(EG(exit_status));
	}
	asis_fence.level = outer_level;
	asis_fence.may_unwind = outer_may_unwind;
	EG(exit_status) = outer_status;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(guard_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, test, IS_OBJECT, 1)
ZEND_END_ARG_INFO()

/* What the methods of this test's own class call directly is the code under test; null ends that. */
static ZEND_NAMED_FUNCTION(guard)
{
	zend_object *test;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_OBJ_OR_NULL(test)
	ZEND_PARSE_PARAMETERS_END();
	asis_enter_suite();
	asis_fence.test = test ? test->ce : NULL;
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(distrust_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, file, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Keeps a file that nobody has read yet from reading too, until the process ends. A second call has no effect. */
static ZEND_NAMED_FUNCTION(distrust)
{
	zend_string *file;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_STR(file)
	ZEND_PARSE_PARAMETERS_END();
	asis_raise_kernel_fence();
	asis_fence.unread = asis_fence.unread ?: zend_string_init(ZSTR_VAL(file), ZSTR_LEN(file), true);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(seal_signature, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

/* Committed support code may call this as PHP shuts down, which is fenced anyway. */
static ZEND_NAMED_FUNCTION(seal)
{
	ZEND_PARSE_PARAMETERS_NONE();
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(stopped_signature, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

/* The first built-in that was stopped since this was last asked. */
static ZEND_NAMED_FUNCTION(stopped)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (asis_fence.stopped.length) {
		RETVAL_STRINGL(asis_fence.stopped.text, asis_fence.stopped.length);
		asis_fence.stopped.length = 0;
	}
}

static uint32_t first_own_handle = 1;

/* A fork's objects take new handles, so that `destructible_objects` need not walk the many of its parent. */
void asis_set_objects_apart(void)
{
	first_own_handle = EG(objects_store).top;
	EG(objects_store).free_list_head = -1;
}

/* What `foreach` makes to go through an object, as a test runner does for each class. Its destructor is empty. */
static bool is_of_loop(const zend_object *object)
{
	return zend_iterator_unwrap(&(zval){.value.obj = (zend_object *) object, .u1.type_info = IS_OBJECT_EX});
}

/* Stands for the set of live objects that run code when they are destroyed. */
static uint64_t destructible_objects(void)
{
	uint64_t set = 0;
	for (uint32_t handle = first_own_handle; handle < EG(objects_store).top; handle++) {
		const zend_object *object = EG(objects_store).object_buckets[handle];
		if (IS_OBJ_VALID(object) && !(OBJ_FLAGS(object) & IS_OBJ_DESTRUCTOR_CALLED)
				&& (object->ce->destructor || (object->handlers->dtor_obj != zend_objects_destroy_object && !is_of_loop(object)))) {
			set += asis_mix(handle, ASIS_ADDRESS(object));
		}
	}
	return set;
}

/* What the last collection left. */
static uint64_t survivors;
static size_t surviving_bytes;

/* In a new fork. A collection would copy each page of the parent's that it walks, to free nothing of the fork's. */
void asis_accept_objects(void)
{
	survivors = destructible_objects();
	surviving_bytes = zend_memory_usage(false);
}

#define collect_signature seal_signature
#define SPARE_BYTES (16 << 20)

/* Collects cycles if a destructor could be waiting, and otherwise only once the heap has grown: a collection
 * walks all of an application and of its tests. */
static ZEND_NAMED_FUNCTION(collect)
{
	ZEND_PARSE_PARAMETERS_NONE();
	if (zend_memory_usage(false) > surviving_bytes + surviving_bytes / 8 + SPARE_BYTES || destructible_objects() != survivors) {
		gc_collect_cycles();
		asis_accept_objects();
	}
}

const zend_function_entry asis_fence_functions[] = {
	ASIS_FUNCTION(run)
	ASIS_FUNCTION(guard)
	ASIS_FUNCTION(distrust)
	ASIS_FUNCTION(seal)
	ASIS_FUNCTION(stopped)
	ASIS_FUNCTION(collect)
	ZEND_FE_END
};
