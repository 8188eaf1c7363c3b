/* Copies the facts about the PHP that a request runs on. Opcache answers most questions about it
 * while compiling, so no wrapper would see them asked. */
#include "internal.h"
#include "SAPI.h"
#include "zend_ini.h"

extern char **environ;

static bool is_ours(const zend_string *setting)
{
	return !strncmp(ZSTR_VAL(setting), ZEND_STRL("asis."));
}

static void put_extensions(asis_capture *capture)
{
	const zend_module_entry *module;
	asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "extensions");
	if (asis_open_array(capture, ASIS_TAG_MAP, zend_hash_num_elements(&module_registry))) {
		ZEND_HASH_FOREACH_PTR(&module_registry, module) {
			asis_put_text(capture, asis_c_string(module->name));
			asis_put_text(capture, asis_c_string(module->version ?: ""));
		} ZEND_HASH_FOREACH_END();
		asis_close_array(capture);
	}
}

static void put_settings(asis_capture *capture)
{
	const zend_ini_entry *entry;
	uint32_t count = 0;
	ZEND_HASH_FOREACH_PTR(EG(ini_directives), entry) {
		count += !is_ours(entry->name);
	} ZEND_HASH_FOREACH_END();
	asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "settings");
	if (asis_open_array(capture, ASIS_TAG_MAP, count)) {
		ZEND_HASH_FOREACH_PTR(EG(ini_directives), entry) {
			if (!is_ours(entry->name)) {
				asis_put_text(capture, asis_string(entry->name));
				asis_put_text(capture, asis_string(entry->value ?: ZSTR_EMPTY_ALLOC()));
			}
		} ZEND_HASH_FOREACH_END();
		asis_close_array(capture);
	}
}

static void put_environment(asis_capture *capture)
{
	uint32_t count = 0;
	for (char **entry = environ; entry && *entry; entry++) {
		count += strchr(*entry, '=') != NULL;
	}
	asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "environment");
	if (asis_open_array(capture, ASIS_TAG_MAP, count)) {
		for (char **entry = environ; entry && *entry; entry++) {
			const char *equals = strchr(*entry, '=');
			if (equals) {
				asis_put_text(capture, (asis_bytes){*entry, equals - *entry});
				asis_put_text(capture, asis_c_string(equals + 1));
			}
		}
		asis_close_array(capture);
	}
}

/* Names the request even if its code never asks for $_SERVER. FPM has the script's name in the
 * place of the address. */
static void put_request(asis_capture *capture)
{
	const char *address = sapi_module.getenv ? sapi_module.getenv(ZEND_STRL("REQUEST_URI")) : NULL;
	asis_name line;
	line.length = 0;
	asis_append(&line, asis_c_string(SG(request_info).request_method));
	asis_append(&line, asis_c_string(" "));
	asis_append(&line, asis_c_string(address ?: SG(request_info).request_uri ?: ""));
	asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "request");
	asis_put_text(capture, (asis_bytes){line.text, line.length});
}

void asis_copy_platform(asis_capture *capture)
{
	char folder[MAXPATHLEN + 2];
	asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "version");
	asis_put_text(capture, asis_string(Z_STR_P(zend_get_constant_str(ZEND_STRL("PHP_VERSION")))));
	if (SG(request_info).request_method) {
		put_request(capture);
	}
	put_extensions(capture);
	put_settings(capture);
	put_environment(capture);
	size_t length = getcwd(folder, MAXPATHLEN) ? strlen(folder) : 0;
	if (length && asis_is_in_project(asis_c_string(strcat(folder, "/.")))) {
		asis_put_variable(capture, ASIS_VARIABLE_KIND_PHP, "directory");
		asis_put_text(capture, (asis_bytes){folder, length});
	}
}
