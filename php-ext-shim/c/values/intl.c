/* Reads how a formatter or a collator is set up. It asks ICU itself, since PHP's getters clear the
 * errors that the program may be about to read. replay/suite/php/Values/Intl.php sets one up alike. */
#include "internal.h"
#include <dlfcn.h>

/* From ICU's headers, which a server need not have. */
#define VALID_LOCALE 1
#define NUMBER_ATTRIBUTES 20
#define ROUNDING_INCREMENT 12
#define NUMBER_TEXTS 8
#define NUMBER_SYMBOLS 18
#define COLLATOR_ATTRIBUTES 8

/* Only the rules for spelling numbers out are longer. */
#define MOST_UNITS 512

typedef struct {
	uint16_t units[MOST_UNITS];
	/* Above zero for a failure. */
	int status;
} icu_text;

typedef int32_t text_getter(const void *subject, int which, uint16_t *units, int32_t room, int *status);
typedef const char *locale_getter(const void *subject, int which, int *status);

static struct {
	char *(*u_strToUTF8)(char *text, int32_t room, int32_t *length, const uint16_t *units, int32_t count, int *status);
	int32_t (*unum_getAttribute)(const void *format, int which);
	double (*unum_getDoubleAttribute)(const void *format, int which);
	text_getter *unum_getTextAttribute, *unum_getSymbol, *unum_toPattern, *udat_toPattern;
	locale_getter *unum_getLocaleByType, *ucol_getLocaleByType;
	int8_t (*udat_isLenient)(const void *format);
	const void *(*udat_getCalendar)(const void *format);
	int32_t (*ucal_getTimeZoneID)(const void *calendar, uint16_t *units, int32_t room, int *status);
	int (*ucol_getAttribute)(const void *collator, int which, int *status);
	const char *(*umsg_getLocale)(const void *format);
} icu;

/* What lies just before each zend_object in 8.2 to 8.5. */
typedef struct {
	const void *subject;
} simple_tail;

typedef struct {
	const void *format;
	int date_type, time_type, calendar;
	const char *locale;
} date_tail;

typedef struct {
	const void *format;
	const char *pattern;
	zend_ulong length;
	HashTable *types;
	int has_zone;
} message_tail;

#define TAIL(type, object) ((const type *) (object) - 1)

/* ICU's symbols mostly end with its major version. */
static void *symbol(void *library, const char *name)
{
	const zval *version = zend_get_constant_str(ZEND_STRL("INTL_ICU_VERSION"));
	char full[64];
	snprintf(full, sizeof full, "%s_%d", name, version && Z_TYPE_P(version) == IS_STRING ? atoi(Z_STRVAL_P(version)) : 0);
	return dlsym(library, full) ?: dlsym(library, name);
}

static bool has_icu(const zend_class_entry *class)
{
	static enum { UNTRIED, FOUND, MISSING } state;
	void *library = class->info.internal.module->handle ?: RTLD_DEFAULT;
#define FIND(name) (icu.name = symbol(library, #name))
	if (state == UNTRIED) {
		state = FIND(u_strToUTF8) && FIND(unum_getAttribute) && FIND(unum_getDoubleAttribute) && FIND(unum_getTextAttribute)
			&& FIND(unum_getSymbol) && FIND(unum_toPattern) && FIND(udat_toPattern) && FIND(unum_getLocaleByType)
			&& FIND(ucol_getLocaleByType) && FIND(udat_isLenient) && FIND(udat_getCalendar) && FIND(ucal_getTimeZoneID)
			&& FIND(ucol_getAttribute) && FIND(umsg_getLocale) ? FOUND : MISSING;
	}
	return state == FOUND;
}

/* Null for what ICU did not give. */
static zval *decode(icu_text *text, int32_t count, zval *value)
{
	char bytes[3 * MOST_UNITS + 1];
	int32_t length = 0;
	icu.u_strToUTF8(bytes, sizeof bytes, &length, text->units, count, &text->status);
	ZVAL_NULL(value);
	if (text->status <= 0) {
		ZVAL_STRINGL(value, bytes, length);
	}
	return value;
}

static zval *text_of(text_getter *get, const void *subject, int which, zval *value)
{
	icu_text text;
	text.status = 0;
	return decode(&text, get(subject, which, text.units, MOST_UNITS, &text.status), value);
}

static void add_texts(zval *fields, const char *name, text_getter *get, const void *subject, int count)
{
	zval list, value;
	array_init(&list);
	for (int which = 0; which < count; which++) {
		add_next_index_zval(&list, text_of(get, subject, which, &value));
	}
	add_assoc_zval(fields, name, &list);
}

static void look_inside_numbers(const void *format, zval *fields)
{
	zval value;
	add_assoc_string(fields, "locale", icu.unum_getLocaleByType(format, VALID_LOCALE, &(int){0}) ?: "");
	add_assoc_zval(fields, "pattern", text_of(icu.unum_toPattern, format, false, &value));
	add_texts(fields, "texts", icu.unum_getTextAttribute, format, NUMBER_TEXTS);
	add_texts(fields, "symbols", icu.unum_getSymbol, format, NUMBER_SYMBOLS);
	array_init(&value);
	for (int which = 0; which < NUMBER_ATTRIBUTES; which++) {
		if (which == ROUNDING_INCREMENT) {
			add_next_index_double(&value, icu.unum_getDoubleAttribute(format, which));
		} else {
			add_next_index_long(&value, icu.unum_getAttribute(format, which));
		}
	}
	add_assoc_zval(fields, "attributes", &value);
}

static void look_inside_dates(const date_tail *dates, zval *fields)
{
	zval value;
	icu_text zone = {.status = 0};
	/* It was given a calendar object of its own. */
	if (dates->calendar < 0 || !dates->locale) {
		return asis_give_up(fields);
	}
	add_assoc_string(fields, "locale", dates->locale);
	add_assoc_long(fields, "dateType", dates->date_type);
	add_assoc_long(fields, "timeType", dates->time_type);
	int32_t count = icu.ucal_getTimeZoneID(icu.udat_getCalendar(dates->format), zone.units, MOST_UNITS, &zone.status);
	add_assoc_zval(fields, "zone", decode(&zone, count, &value));
	add_assoc_long(fields, "calendar", dates->calendar);
	add_assoc_zval(fields, "pattern", text_of(icu.udat_toPattern, dates->format, false, &value));
	add_assoc_bool(fields, "lenient", icu.udat_isLenient(dates->format));
}

static void look_inside_collator(const void *collator, zval *fields)
{
	zval list;
	add_assoc_string(fields, "locale", icu.ucol_getLocaleByType(collator, VALID_LOCALE, &(int){0}) ?: "");
	array_init(&list);
	for (int which = 0; which < COLLATOR_ATTRIBUTES; which++) {
		add_next_index_long(&list, icu.ucol_getAttribute(collator, which, &(int){0}));
	}
	add_assoc_zval(fields, "attributes", &list);
}

/* An object whose constructor never ran has nothing of ICU's. */
void asis_look_inside_intl(zend_object *object, zval *fields)
{
	const zend_class_entry *class = asis_built_in_class(object->ce);
	const simple_tail *simple = TAIL(simple_tail, object);
	const message_tail *message = TAIL(message_tail, object);
	asis_bytes name = asis_string(class->name);
	if (asis_is(name, "NumberFormatter") && simple->subject && has_icu(class)) {
		look_inside_numbers(simple->subject, fields);
	} else if (asis_is(name, "Collator") && simple->subject && has_icu(class)) {
		look_inside_collator(simple->subject, fields);
	} else if (asis_is(name, "IntlDateFormatter") && TAIL(date_tail, object)->format && has_icu(class)) {
		look_inside_dates(TAIL(date_tail, object), fields);
	} else if (asis_is(name, "MessageFormatter") && message->format && message->pattern && has_icu(class)) {
		add_assoc_string(fields, "locale", icu.umsg_getLocale(message->format));
		add_assoc_stringl(fields, "message", message->pattern, message->length);
	}
}
