/* Copies what makes an object lazy, from PHP 8.4 on. replay/suite/php/Values/Lazy.php makes it so again. */
#include "internal.h"

#if PHP_VERSION_ID >= 80400
/* The head of the engine's private record of a lazy object. */
typedef struct {
	union {
		struct {
			zend_fcall_info_cache cache;
			zval initializer;
		};
		zend_object *instance;
	};
	zend_lazy_object_flags_t flags;
} lazy_info;

/* A library's initializer, such as an ORM's, holds all of that library. Only a pruned copy has room for it. */
static bool is_worth_copying(asis_capture *capture, const zend_function *initializer)
{
	zend_string *file = initializer && initializer->type == ZEND_USER_FUNCTION ? initializer->op_array.filename : NULL;
	return asis_is_pruned(capture) || (file && asis_is_traced(zend_string_hash_val(file), asis_string(file)));
}

/* Returns whether it is a proxy that has its instance, and so no properties of its own. */
bool asis_put_lazy_state(asis_capture *capture, zend_object *object)
{
	lazy_info *info = zend_object_is_lazy(object) ? zend_hash_index_find_ptr(&EG(lazy_objects_store).infos, object->handle) : NULL;
	if (!info) {
		return false;
	}
	if (zend_lazy_object_initialized(object)) {
		asis_put_field(capture, ASIS_ITEM_STATE, "instance");
		asis_put_object(capture, info->instance);
		return true;
	}
	asis_put_field(capture, ASIS_ITEM_STATE, "lazy");
	asis_put_text(capture, asis_c_string(zend_object_is_lazy_proxy(object) ? "proxy" : "ghost"));
	if (info->flags & ZEND_LAZY_OBJECT_SKIP_INITIALIZATION_ON_SERIALIZE) {
		asis_put_field(capture, ASIS_ITEM_STATE, "serializesLazily");
		asis_put_code(capture, ASIS_TAG_TRUE);
	}
	if (is_worth_copying(capture, info->cache.function_handler)) {
		asis_put_field(capture, ASIS_ITEM_STATE, "initializer");
		asis_put_value(capture, &info->initializer);
	}
	return false;
}
#else
bool asis_put_lazy_state(asis_capture *capture, zend_object *object)
{
	return false;
}
#endif
