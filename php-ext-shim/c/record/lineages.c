/* Notes what the classes of a copy's objects extend and implement, if they may be generated. Such a
 * class can be gone by the time of replay, and its stand-in must pass for the same types. */
#include "internal.h"

#define SLOTS 512
#define MOST_CLASSES (SLOTS / 2)

static bool may_be_generated(const zend_class_entry *class)
{
	if (!asis_is_foreign_class(class) || (class->ce_flags & ZEND_ACC_ANON_CLASS)) {
		return false;
	}
	const zend_string *file = class->info.user.filename;
	return strstr(ZSTR_VAL(file), "eval()'d code")
		|| (!strstr(ZSTR_VAL(file), "/vendor/") && !(asis_driver && zend_string_equals(file, asis_driver)));
}

/* The class, its parents from the nearest on, and its interfaces. */
static void put_lineage(asis_capture *capture, const zend_class_entry *class)
{
	uint32_t count = class->num_interfaces;
	for (const zend_class_entry *it = class; it; it = it->parent) {
		count++;
	}
	if (!asis_open_array(capture, ASIS_TAG_LIST, count)) {
		return;
	}
	for (const zend_class_entry *it = class; it; it = it->parent) {
		asis_put_class(capture, it);
	}
	for (uint32_t i = 0; i < class->num_interfaces; i++) {
		asis_put_class(capture, class->interfaces[i]);
	}
	asis_close_array(capture);
}

void asis_put_lineages(asis_capture *capture)
{
	const zend_class_entry *met[SLOTS] = {NULL}, *chosen[MOST_CLASSES];
	uint32_t met_count = 0, count = 0;
	asis_identity identity;
	for (uint32_t i = 0; met_count < SLOTS - 1 && count < MOST_CLASSES && asis_node_at(capture, i, &identity); i++) {
		const zend_class_entry *class = (const zend_class_entry *) (uintptr_t) identity.class_entry;
		uint32_t slot = identity.class_entry / 8 % SLOTS;
		while (met[slot] && met[slot] != class) {
			slot = (slot + 1) % SLOTS;
		}
		if (identity.kind == IS_OBJECT && !met[slot]) {
			met[slot] = class;
			met_count++;
			if (may_be_generated(class)) {
				chosen[count++] = class;
			}
		}
	}
	if (!count) {
		return;
	}
	asis_put_variable(capture, ASIS_VARIABLE_KIND_TYPES, "");
	if (asis_open_array(capture, ASIS_TAG_LIST, count)) {
		for (uint32_t i = 0; i < count; i++) {
			put_lineage(capture, chosen[i]);
		}
		asis_close_array(capture);
	}
}
