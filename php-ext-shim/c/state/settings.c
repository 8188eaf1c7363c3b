/* Copies the settings that built-ins read without being given them, where they are not as usual.
 * replay/suite/php/Runtime/Settings.php puts them back. */
#include "internal.h"
#include "zend_ini.h"
#include <locale.h>

#define COUNT(list) (sizeof list / sizeof *list)

static struct {
	const char *name, *usual;
	const zend_ini_entry *entry;
} settings[] = {
	{"precision", "14", NULL}, {"serialize_precision", "-1", NULL}, {"default_charset", "UTF-8", NULL},
	{"arg_separator.output", "&", NULL}, {"bcmath.scale", "0", NULL}, {"mbstring.language", "neutral", NULL},
	{"intl.use_exceptions", "0", NULL}, {"intl.error_level", "0", NULL}, {"pcre.backtrack_limit", "1000000", NULL},
};

/* These return a setting that no ini entry shows. */
static struct {
	const char *name, *usual;
	zif_handler handler;
} accessors[] = {
	{"mb_internal_encoding()", "UTF-8", NULL}, {"mb_regex_encoding()", "UTF-8", NULL},
	{"mb_substitute_character()", "63", NULL}, {"mb_detect_order()", "ASCII,UTF-8", NULL},
	{"libxml_use_internal_errors()", "", NULL},
};

static struct {
	const char *name;
	int code;
	char *usual;
} categories[] = {
	{"LC_COLLATE", LC_COLLATE, NULL}, {"LC_CTYPE", LC_CTYPE, NULL}, {"LC_MESSAGES", LC_MESSAGES, NULL},
	{"LC_MONETARY", LC_MONETARY, NULL}, {"LC_NUMERIC", LC_NUMERIC, NULL}, {"LC_TIME", LC_TIME, NULL},
};

static char *usual_locale;
static zif_handler get_default_locale;

static zif_handler built_in(const char *name, size_t length)
{
	const zend_internal_function *function = zend_hash_str_find_ptr(CG(function_table), name, length);
	return function ? function->handler : NULL;
}

/* Once every extension has started, and before the built-ins are wrapped. */
void asis_settings_startup(void)
{
	for (size_t i = 0; i < COUNT(settings); i++) {
		settings[i].entry = zend_hash_str_find_ptr(EG(ini_directives), settings[i].name, strlen(settings[i].name));
	}
	for (size_t i = 0; i < COUNT(accessors); i++) {
		accessors[i].handler = built_in(accessors[i].name, strlen(accessors[i].name) - strlen("()"));
	}
	for (size_t i = 0; i < COUNT(categories); i++) {
		categories[i].usual = strdup(setlocale(categories[i].code, NULL));
	}
	usual_locale = strdup(setlocale(LC_ALL, NULL));
	get_default_locale = built_in(ZEND_STRL("locale_get_default"));
}

/* Past the engine, so that no observer sees a call. A list comes with commas. */
static asis_bytes answer_of(zif_handler handler, asis_name *text)
{
	zend_execute_data frame = {.func = (zend_function *) &zend_pass_function, .prev_execute_data = EG(current_execute_data)};
	zval answer, *entry;
	ZVAL_NULL(&answer);
	EG(current_execute_data) = &frame;
	handler(&frame, &answer);
	EG(current_execute_data) = frame.prev_execute_data;
	text->length = 0;
	if (Z_TYPE(answer) == IS_ARRAY) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL(answer), entry) {
			asis_append(text, asis_c_string(text->length ? "," : ""));
			asis_append(text, asis_string(Z_STR_P(entry)));
		} ZEND_HASH_FOREACH_END();
	} else {
		convert_to_string(&answer);
		asis_append(text, asis_string(Z_STR(answer)));
	}
	zval_ptr_dtor(&answer);
	return (asis_bytes){text->text, text->length};
}

static void copy_unusual(asis_capture *capture, const char *name, asis_bytes value, const char *usual)
{
	if (!asis_is(value, usual)) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_SETTING, name);
		asis_put_text(capture, value);
	}
}

static void copy_locale(asis_capture *capture)
{
	const char *whole = setlocale(LC_ALL, NULL);
	if (!strchr(whole, ';')) {
		copy_unusual(capture, "LC_ALL", asis_c_string(whole), usual_locale);
	} else if (strcmp(whole, usual_locale)) {
		for (size_t i = 0; i < COUNT(categories); i++) {
			copy_unusual(capture, categories[i].name, asis_c_string(setlocale(categories[i].code, NULL)), categories[i].usual);
		}
	}
}

void asis_copy_settings(asis_capture *capture)
{
	copy_unusual(capture, "date.timezone", asis_c_string(asis_default_timezone()), "UTC");
	for (size_t i = 0; i < COUNT(settings); i++) {
		if (settings[i].entry && settings[i].entry->value) {
			copy_unusual(capture, settings[i].name, asis_string(settings[i].entry->value), settings[i].usual);
		}
	}
	asis_name text;
	for (size_t i = 0; i < COUNT(accessors); i++) {
		if (accessors[i].handler) {
			copy_unusual(capture, accessors[i].name, answer_of(accessors[i].handler, &text), accessors[i].usual);
		}
	}
	copy_locale(capture);
}

/* ICU's has no usual value, and ICU settles it when first asked. So it is copied only as it is used. */
void asis_copy_default_locale(void)
{
	asis_name text;
	if (get_default_locale) {
		asis_copy_setting_as("locale_get_default()", answer_of(get_default_locale, &text));
	}
}
