/* Copies how a call ended, and the state in which it left what it was given. */
#include "internal.h"
#include "ext/standard/file.h"
#include "zend_exceptions.h"
#include "zend_generators.h"

static bool is_fatal(const asis_call *call, const zval *result)
{
	return !result && (!EG(exception) || (CG(unclean_shutdown) && !call->after_fatal_error));
}

/* Returns false for a call that has no outcome, because its fiber or generator was destroyed. */
bool asis_copy_ending(asis_capture *capture, zval *result)
{
	zend_object *thrown = EG(exception);
	if (is_fatal(asis_scratch(capture), result)) {
		if (!CG(unclean_shutdown) || !PG(last_error_message)) {
			return false;
		}
		asis_put_code(capture, ASIS_ITEM_FATAL);
		asis_put_text(capture, asis_string(PG(last_error_message)));
	} else if (!thrown) {
		ZVAL_DEREF(result);
		asis_put_code(capture, ASIS_ITEM_RETURN);
		asis_put_value(capture, result);
	} else if (zend_is_graceful_exit(thrown)) {
		return false;
	} else if (zend_is_unwind_exit(thrown)) {
		asis_put_code(capture, ASIS_ITEM_EXIT);
		asis_put_int(capture, EG(exit_status));
	} else {
		asis_put_code(capture, ASIS_ITEM_THROW);
		asis_put_object(capture, thrown);
	}
	return true;
}

/* Holding a reference would change an object's lifetime, so we ask the object store instead. A
 * new object of the same class in a freed one's place passes for it; replay finds that out. */
static bool is_alive(const asis_identity *identity)
{
	const zend_object *object = EG(objects_store).object_buckets[identity->handle];
	return ASIS_ADDRESS(object) == identity->address
		&& ASIS_ADDRESS(object->ce) == identity->class_entry
		&& !(OBJ_FLAGS(object) & IS_OBJ_FREE_CALLED);
}

/* A stream may have been read, written or closed. No other resource gets its number. */
static bool is_live_stream(const asis_identity *identity)
{
	const zval *resource = identity->kind == IS_RESOURCE ? zend_hash_index_find(&EG(regular_list), -(int32_t) identity->handle) : NULL;
	return resource && ASIS_ADDRESS(Z_RES_P(resource)) == identity->address && Z_RES_TYPE_P(resource) != php_le_stream_context();
}

/* Nothing tells whether a reference is still there, so one is visited only if it is reached. */
static void revisit_objects(asis_capture *capture)
{
	asis_identity identity;
	for (uint32_t i = 0; asis_node_at(capture, i, &identity); i++) {
		if (is_live_stream(&identity)) {
			asis_revisit_node(capture, i);
		}
		if (identity.kind != IS_OBJECT) {
			continue;
		}
		if (is_alive(&identity)) {
			asis_revisit_node(capture, i);
			continue;
		}
		asis_forget_node(capture, i);
		if (((const zend_class_entry *) (uintptr_t) identity.class_entry)->destructor) {
			asis_put_code(capture, ASIS_ITEM_RELEASED);
			asis_put_int(capture, i + 1);
		}
	}
}

static void revisit_reference_arguments(asis_capture *capture, zend_execute_data *frame)
{
	asis_identity identity;
	for (uint32_t position = 0; position < ZEND_CALL_NUM_ARGS(frame); position++) {
		const zval *argument = asis_argument(frame, position);
		for (uint32_t i = 0; Z_ISREF_P(argument) && asis_node_at(capture, i, &identity); i++) {
			if (identity.kind == IS_REFERENCE && identity.address == ASIS_ADDRESS(Z_REF_P(argument))) {
				asis_revisit_node(capture, i);
				break;
			}
		}
	}
}

/* The engine frees local variables after the end of a call is reported. */
static bool has_pending_destructor(asis_capture *capture, zend_execute_data *frame)
{
	for (int i = 0; i < frame->func->op_array.last_var; i++) {
		const zval *local = ZEND_CALL_VAR_NUM(frame, i);
		if (Z_TYPE_P(local) == IS_OBJECT && Z_OBJCE_P(local)->destructor && Z_REFCOUNT_P(local) == 1
				&& !asis_knows_node(capture, &(asis_identity){.address = ASIS_ADDRESS(Z_OBJ_P(local)), .kind = IS_OBJECT})) {
			return true;
		}
	}
	return false;
}

static bool is_unstarted_generator(const zval *result)
{
	if (!result || EG(exception) || Z_TYPE_P(result) != IS_OBJECT || Z_OBJCE_P(result) != zend_ce_generator) {
		return false;
	}
	const zend_generator *generator = (const zend_generator *) Z_OBJ_P(result);
	return generator->execute_data && Z_ISUNDEF(generator->value) && !generator->node.parent;
}

bool asis_copy_outcome(asis_capture *capture, zend_execute_data *frame, zval *result)
{
	const asis_call *call = asis_scratch(capture);
	if (!is_fatal(call, result)) {
		asis_put_lineages(capture);
	}
	asis_start_outcome(capture);
	if (is_fatal(call, result)) {
		/* The heap may be in any state, and PHP has printed its own message. */
		asis_note_gap(capture, ASIS_GAP_OUTPUT);
		return asis_copy_ending(capture, result);
	}
	if (is_unstarted_generator(result)) {
		asis_note_gap(capture, ASIS_GAP_GENERATOR);
		asis_note_gap(capture, ASIS_GAP_DELEGATION);
		return true;
	}
	if (!asis_has_memory(capture)) {
		return true;
	}
	revisit_objects(capture);
	revisit_reference_arguments(capture, frame);
	if (!asis_copy_ending(capture, call->is_new && result ? &frame->This : result)) {
		return false;
	}
	asis_copy_changes(capture);
	asis_put_nodes(capture);
	asis_copy_output(capture);
	if (has_pending_destructor(capture, frame)) {
		asis_note_gap(capture, ASIS_GAP_DESTRUCTOR);
	}
	return true;
}
