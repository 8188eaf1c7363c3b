/* Copies a whole request, or a whole run of a script: its input, its tape and its response. */
#include "internal.h"
#include "SAPI.h"

/* The entry script of a command line. */
const zend_string *asis_driver;

static void start(const zend_op_array *code)
{
	bool is_web = strcmp(sapi_module.name, "cli");
	asis_bytes file = asis_string(code->filename);
	asis_driver = is_web ? NULL : code->filename;
	if (asis_is_replaying() || (is_web && !asis_is_in_project(file))) {
		return;
	}
	/* A front controller seldom lies among the traced files. A driver is left out on purpose, so its run is no
	 * test. It is private, and only gives the calls that it made. */
	bool is_driver = !is_web && !(asis_is_in_project(file) && asis_is_traced(zend_string_hash_val(code->filename), file));
	uint32_t flags = ASIS_FUNCTION_SCRIPT | (is_driver ? ASIS_FUNCTION_PRIVATE : 0);
	uint64_t key = asis_mix(zend_string_hash_val(code->filename), ASIS_FUNCTION_SCRIPT);
	uint32_t index = asis_find_function(key);
	if (index == ASIS_NO_FUNCTION) {
		index = asis_declare_function(key, &(asis_function){file, file, &(asis_parameter){.flags = 0}, .flags = flags});
	}
	if (index != ASIS_NO_FUNCTION) {
		asis_start_script(index, is_web);
	}
	asis_capture *capture = asis_request_capture();
	if (!capture) {
		return;
	}
	asis_put_field(capture, ASIS_ITEM_CLASS, sapi_module.name);
	asis_copy_settings(capture);
	asis_copy_platform(capture);
	static const char *const settings[] = {
		"default_charset", "disable_functions", "display_errors", "error_reporting", "html_errors",
		"include_path", "output_buffering",
	};
	for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
		asis_copy_request_variable(ASIS_VARIABLE_KIND_SETTING, asis_c_string(settings[i]));
	}
}

/* PHP fills a superglobal when it compiles the first file that names it, and asking for one
 * earlier would show in $GLOBALS. */
void asis_request_compiled(const zend_op_array *code, bool is_entry)
{
	static const char *const inputs[] = {"_SERVER", "_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_ENV", "argv", "argc"};
	/* One bit for each input that this request's copy has. */
	static uint32_t copied;
	if (is_entry) {
		copied = 0;
		start(code);
	}
	for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
		bool is_wanted = is_entry || (inputs[i][0] == '_' && !(copied >> i & 1));
		if (is_wanted && zend_hash_str_exists_ind(&EG(symbol_table), inputs[i], strlen(inputs[i]))) {
			copied |= 1 << i;
			asis_copy_request_variable(ASIS_VARIABLE_KIND_GLOBAL, asis_c_string(inputs[i]));
		}
	}
}

static void put_response(asis_capture *capture)
{
	zend_llist *headers = &SG(sapi_headers).headers;
	asis_put_code(capture, ASIS_ITEM_RESPONSE);
	asis_put_int(capture, SG(sapi_headers).http_response_code);
	if (asis_open_array(capture, ASIS_TAG_LIST, zend_llist_count(headers))) {
		for (const zend_llist_element *entry = headers->head; entry; entry = entry->next) {
			const sapi_header_struct *header = (const sapi_header_struct *) entry->data;
			asis_put_text(capture, (asis_bytes){header->header, header->header_len});
		}
		asis_close_array(capture);
	}
}

/* Shutdown functions and destructors have run by now, and the output is flushed. */
void asis_request_ended(void)
{
	asis_capture *capture = asis_is_recording() ? asis_request_capture() : NULL;
	if (!capture) {
		return;
	}
	asis_copy_diagnostics(capture);
	asis_start_outcome(capture);
	if (PG(last_error_message) && (PG(last_error_type) & E_FATAL_ERRORS) && EG(exit_status) == 255) {
		asis_put_code(capture, ASIS_ITEM_FATAL);
		asis_put_text(capture, asis_string(PG(last_error_message)));
	} else {
		asis_put_code(capture, ASIS_ITEM_EXIT);
		asis_put_int(capture, EG(exit_status));
		if (zend_hash_str_exists_ind(&EG(symbol_table), ZEND_STRL("_SESSION"))) {
			asis_copy_change(capture, &(asis_variable){asis_c_string("_SESSION"), ASIS_VARIABLE_KIND_GLOBAL});
			asis_put_nodes(capture);
		}
	}
	asis_put_printed(capture, (asis_bytes){NULL, 0}, 0);
	if (!asis_driver) {
		put_response(capture);
	}
	const char *method = SG(request_info).request_method ?: "";
	uint64_t ending = asis_mix(SG(sapi_headers).http_response_code, EG(exit_status));
	asis_finish_script(asis_mix(ending, zend_hash_func(method, strlen(method))));
}
