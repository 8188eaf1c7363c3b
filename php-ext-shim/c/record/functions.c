/* Describes a user function to the core, once for each process. */
#include "internal.h"
#include "zend_attributes.h"

#define REMEMBERED 2048

/* Recent answers of the core, by the hash of a file's or a parameter's name. */
typedef struct {
	uint64_t hash : 63;
	uint64_t is_so : 1;
} answer;
static answer traced_files[REMEMBERED], secret_names[REMEMBERED];

void asis_functions_start_over(void)
{
	memset(traced_files, 0, sizeof traced_files);
	memset(secret_names, 0, sizeof secret_names);
}

static answer *place_of(answer *answers, uint64_t hash)
{
	return &answers[(asis_mix(0, hash) >> 32) % REMEMBERED];
}

/* PHP sets the highest bit of every hash. */
static bool is_about(const answer *known, uint64_t hash)
{
	return known->hash == hash << 1 >> 1;
}

bool asis_traces_file(zend_string *file)
{
	uint64_t hash = zend_string_hash_val(file);
	answer *known = place_of(traced_files, hash);
	if (!is_about(known, hash)) {
		*known = (answer){hash, asis_is_traced(hash, asis_string(file))};
	}
	return known->is_so;
}

static bool is_marked_sensitive(const zend_op_array *function, uint32_t position)
{
	return function->attributes && zend_get_parameter_attribute_str(function->attributes, ZEND_STRL("sensitiveparameter"), position);
}

/* Most functions fail this, and so nothing is kept of those that are not traced. */
static bool may_take_secrets(const zend_op_array *function)
{
	for (uint32_t i = 0; i < function->num_args + !!(function->fn_flags & ZEND_ACC_VARIADIC); i++) {
		uint64_t hash = zend_string_hash_val(function->arg_info[i].name);
		answer *known = place_of(secret_names, hash);
		if (!is_about(known, hash)) {
			*known = (answer){hash, asis_is_secret_name(asis_string(function->arg_info[i].name))};
		}
		if (known->is_so || is_marked_sensitive(function, i)) {
			return true;
		}
	}
	return false;
}

static uint64_t key_of(const zend_op_array *function)
{
	uint64_t key = asis_mix(zend_string_hash_val(function->filename), function->line_start);
	key = asis_mix(key, zend_string_hash_val(function->function_name));
	/* An anonymous class's name holds a counter that differs between requests. */
	if (function->scope && !(function->scope->ce_flags & ZEND_ACC_ANON_CLASS)) {
		key = asis_mix(key, zend_string_hash_val(function->scope->name));
	}
	return key;
}

static uint32_t flags_of(const zend_op_array *function)
{
	uint32_t engine = function->fn_flags;
	bool is_closure = (engine & ZEND_ACC_CLOSURE) && !(engine & ZEND_ACC_FAKE_CLOSURE);
	if (is_closure) {
		return ASIS_FUNCTION_UNNAMED;
	}
#if PHP_VERSION_ID >= 80400
	/* A hook is as visible as its property. */
	if (function->prop_info) {
		uint32_t property = function->prop_info->flags, of_setter = function->num_args ? property : 0;
		engine = (engine & ~ZEND_ACC_PPP_MASK) | (of_setter & ZEND_ACC_PRIVATE_SET ? ZEND_ACC_PRIVATE
			: of_setter & ZEND_ACC_PROTECTED_SET ? ZEND_ACC_PROTECTED : property & ZEND_ACC_PPP_MASK);
	}
#endif
	uint32_t flags = engine & ZEND_ACC_GENERATOR ? ASIS_FUNCTION_GENERATOR : 0;
	if (function->scope) {
		bool is_constructor = zend_string_equals_literal_ci(function->function_name, "__construct");
		flags |= ASIS_FUNCTION_METHOD
			| (engine & ZEND_ACC_STATIC ? ASIS_FUNCTION_STATIC : 0)
			| (is_constructor ? ASIS_FUNCTION_CONSTRUCTOR : 0)
			| (engine & ZEND_ACC_PROTECTED ? ASIS_FUNCTION_PROTECTED : 0)
			| (engine & ZEND_ACC_PRIVATE ? ASIS_FUNCTION_PRIVATE : 0);
	}
	return flags;
}

/* A closure made from a method is always marked public, so the method itself is described. */
static const zend_op_array *declared_form(const zend_op_array *function)
{
	if (function->scope && (function->fn_flags & ZEND_ACC_FAKE_CLOSURE)) {
		const zend_function *method = zend_hash_find_ptr_lc(&function->scope->function_table, function->function_name);
		if (method && method->type == ZEND_USER_FUNCTION) {
			return &method->op_array;
		}
	}
	return function;
}

/* With an `untraced` index, the core only learns which parameters are for secrets. */
static uint32_t declare(uint64_t key, const zend_op_array *function, uint32_t untraced)
{
	uint32_t count = function->num_args + !!(function->fn_flags & ZEND_ACC_VARIADIC);
	asis_parameter *parameters = calloc(count + 1, sizeof *parameters);
	if (!parameters) {
		return ASIS_NO_FUNCTION;
	}
	for (uint32_t i = 0; i < count; i++) {
		bool is_sensitive = is_marked_sensitive(function, i);
		parameters[i].name = asis_string(function->arg_info[i].name);
		parameters[i].flags = (i == function->num_args ? ASIS_PARAMETER_VARIADIC : 0) | (is_sensitive ? ASIS_PARAMETER_SENSITIVE : 0);
	}
	asis_name name = {.length = 0};
	asis_append_function(&name, (const zend_function *) function);
	const asis_function described = {
		.name = {name.text, name.length},
		.file = asis_string(function->filename),
		.parameters = parameters,
		.parameter_count = count,
		.first_line = function->line_start,
		.last_line = function->line_end,
		.flags = flags_of(function),
	};
	uint32_t index = untraced;
	if (untraced) {
		asis_declare_untraced(untraced, &described);
	} else {
		index = asis_declare_function(key, &described);
	}
	free(parameters);
	return index;
}

/* Stands for a function that is not traced, where secrets are concerned. No traced one has it. */
uint32_t asis_untraced_index(const zend_op_array *function)
{
	uint32_t index = key_of(function) >> 34 | 1u << 31;
	if (asis_is_untraced_new(index)) {
		declare(0, function, index);
	}
	return index;
}

/* For a function's first call in a request. Returns whether it is traced; if not, only its secrets are told. */
bool asis_meet(const zend_op_array *function, asis_traits *traits)
{
	if (asis_traces_file(function->filename)) {
		uint64_t key = key_of(function);
		if (asis_meet_function(key, traits)
				|| (declare(key, declared_form(function), 0) != ASIS_NO_FUNCTION && asis_meet_function(key, traits))) {
			return true;
		}
	}
	*traits = (asis_traits){.has_secrets = may_take_secrets(function) && asis_has_secret_parameters(asis_untraced_index(function))};
	return false;
}
