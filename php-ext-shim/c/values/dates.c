/* Copies dates, zones, intervals and periods from timelib's structures. replay/suite/php/Values/Dates.php
 * reads and writes the same fields. */
#include "internal.h"
#include "ext/date/php_date.h"

/* An interval's `days` where it did not come from two dates. */
#define UNKNOWN_DAYS TIMELIB_UNSET

bool asis_is_date(const zend_class_entry *class)
{
	return instanceof_function(class, php_date_get_interface_ce())
		|| instanceof_function(class, php_date_get_timezone_ce())
		|| instanceof_function(class, php_date_get_interval_ce())
		|| instanceof_function(class, php_date_get_period_ce());
}

/* get_timezone_info() would fill a cache on PHP's heap, and the globals are not exported. */
const char *asis_default_timezone(void)
{
	static const zend_date_globals *date;
	if (!date) {
		date = ((zend_module_entry *) zend_hash_str_find_ptr(&module_registry, ZEND_STRL("date")))->globals_ptr;
	}
	if (date->timezone && *date->timezone) {
		return date->timezone;
	}
	return date->default_timezone && *date->default_timezone ? date->default_timezone : "UTC";
}

static void append_offset(asis_name *text, timelib_sll offset)
{
	char digits[64];
	long long seconds = llabs(offset);
	snprintf(digits, sizeof digits, seconds % 60 ? "%c%02lld:%02lld:%02lld" : "%c%02lld:%02lld",
		offset < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60, seconds % 60);
	asis_append(text, asis_c_string(digits));
}

/* Such as "2024-01-31 09:15:00.250000 +01:00 Europe/Berlin". The offset tells the two times
 * apart that share a name when the clocks go back. */
static void put_time(asis_capture *capture, const char *field, const timelib_time *time)
{
	if (!time) {
		return;
	}
	char local[128];
	snprintf(local, sizeof local, "%s%04lld-%02d-%02d %02d:%02d:%02d.%06d ", time->y < 0 ? "-" : "", llabs(time->y),
		(int) time->m, (int) time->d, (int) time->h, (int) time->i, (int) time->s, (int) time->us);
	asis_name text = {.length = 0};
	asis_append(&text, asis_c_string(local));
	bool is_abbreviated = time->zone_type == TIMELIB_ZONETYPE_ABBR;
	append_offset(&text, time->z + (is_abbreviated ? time->dst * 3600 : 0));
	if (is_abbreviated || time->zone_type == TIMELIB_ZONETYPE_ID) {
		asis_append(&text, asis_c_string(" "));
		asis_append(&text, asis_c_string(is_abbreviated ? time->tz_abbr : time->tz_info->name));
	}
	asis_put_field(capture, ASIS_ITEM_STATE, field);
	asis_put_text(capture, (asis_bytes){text.text, text.length});
}

static void put_zone(asis_capture *capture, const php_timezone_obj *zone)
{
	asis_name text = {.length = 0};
	if (zone->type == TIMELIB_ZONETYPE_OFFSET) {
		append_offset(&text, zone->tzi.utc_offset);
	} else {
		asis_append(&text, asis_c_string(zone->type == TIMELIB_ZONETYPE_ID ? zone->tzi.tz->name : zone->tzi.z.abbr));
	}
	asis_put_field(capture, ASIS_ITEM_STATE, "zone");
	asis_put_text(capture, (asis_bytes){text.text, text.length});
}

typedef struct {
	const char *name;
	timelib_sll value;
} number;

static void put_numbers(asis_capture *capture, const char *field, const number *numbers, size_t count)
{
	asis_put_field(capture, ASIS_ITEM_STATE, field);
	if (asis_open_array(capture, ASIS_TAG_MAP, count)) {
		for (size_t i = 0; i < count; i++) {
			asis_put_text(capture, asis_c_string(numbers[i].name));
			asis_put_int(capture, numbers[i].value);
		}
		asis_close_array(capture);
	}
}

#define MOST_RULES 8

/* What PHP reads when it unserializes an interval, but never shows. Returns how many are set. */
static size_t find_rules(const timelib_rel_time *span, bool follows_wall_clock, number *found)
{
	const number rules[MOST_RULES] = {
		{"civil_or_wall", follows_wall_clock ? PHP_DATE_WALL : 0},
		{"weekday", span->weekday}, {"weekday_behavior", span->weekday_behavior},
		{"have_weekday_relative", span->have_weekday_relative},
		{"first_last_day_of", span->first_last_day_of},
		{"special_type", span->special.type}, {"special_amount", span->special.amount},
		{"have_special_relative", span->have_special_relative},
	};
	size_t count = 0;
	for (size_t i = 0; i < MOST_RULES; i++) {
		if (rules[i].value) {
			found[count++] = rules[i];
		}
	}
	return count;
}

/* Rules are compared only where a fixture has them, so a period has them even if there are none. */
static void put_span(asis_capture *capture, const timelib_rel_time *span, bool follows_wall_clock, bool is_of_period)
{
	const number fields[] = {
		{"y", span->y}, {"m", span->m}, {"d", span->d}, {"h", span->h}, {"i", span->i}, {"s", span->s},
		{"us", span->us}, {"invert", span->invert}, {"days", span->days},
	};
	number rules[MOST_RULES];
	size_t count = find_rules(span, follows_wall_clock, rules);
	put_numbers(capture, "interval", fields, sizeof fields / sizeof *fields - (span->days == UNKNOWN_DAYS));
	if (count || is_of_period) {
		put_numbers(capture, "rules", rules, count);
	}
}

static void put_flag(asis_capture *capture, const char *field, bool flag)
{
	asis_put_field(capture, ASIS_ITEM_STATE, field);
	asis_put_code(capture, flag ? ASIS_TAG_TRUE : ASIS_TAG_FALSE);
}

static void put_interval(asis_capture *capture, const php_interval_obj *interval)
{
	if (interval->from_string) {
		asis_put_field(capture, ASIS_ITEM_STATE, "phrase");
		asis_put_text(capture, asis_string(interval->date_string));
		return;
	}
	put_span(capture, interval->diff, interval->civil_or_wall == PHP_DATE_WALL, false);
}

static void put_period(asis_capture *capture, const php_period_obj *period)
{
	asis_put_field(capture, ASIS_ITEM_STATE, "of");
	asis_put_class(capture, period->start_ce ?: php_date_get_date_ce());
	put_time(capture, "start", period->start);
	put_time(capture, "end", period->end);
	put_span(capture, period->interval, false, true);
	asis_put_field(capture, ASIS_ITEM_STATE, "recurrences");
	asis_put_int(capture, period->recurrences);
	put_flag(capture, "includesStart", period->include_start_date);
	put_flag(capture, "includesEnd", period->include_end_date);
}

/* An object whose constructor never ran has no state. */
void asis_put_date_state(asis_capture *capture, zend_object *object)
{
	if (instanceof_function(object->ce, php_date_get_interface_ce())) {
		put_time(capture, "date", php_date_obj_from_obj(object)->time);
	} else if (instanceof_function(object->ce, php_date_get_timezone_ce())) {
		if (php_timezone_obj_from_obj(object)->initialized) {
			put_zone(capture, php_timezone_obj_from_obj(object));
		}
	} else if (instanceof_function(object->ce, php_date_get_interval_ce())) {
		if (php_interval_obj_from_obj(object)->initialized) {
			put_interval(capture, php_interval_obj_from_obj(object));
		}
	} else if (php_period_obj_from_obj(object)->initialized && php_period_obj_from_obj(object)->interval) {
		put_period(capture, php_period_obj_from_obj(object));
	}
}

/* The part of an interval or a period that PHP code cannot read. */
void asis_look_inside_date(zend_object *object, zval *fields)
{
	const php_interval_obj *interval = instanceof_function(object->ce, php_date_get_interval_ce()) ? php_interval_obj_from_obj(object) : NULL;
	const timelib_rel_time *span = interval && interval->initialized && !interval->from_string ? interval->diff
		: instanceof_function(object->ce, php_date_get_period_ce()) ? php_period_obj_from_obj(object)->interval : NULL;
	if (!span) {
		return;
	}
	number rules[MOST_RULES];
	zval map;
	array_init(&map);
	for (size_t i = 0, count = find_rules(span, interval && interval->civil_or_wall == PHP_DATE_WALL, rules); i < count; i++) {
		add_assoc_long(&map, rules[i].name, rules[i].value);
	}
	add_assoc_zval(fields, "rules", &map);
}
