/* Describes a user function to the core, once for each process. */
#include "internal.h"
#include "zend_attributes.h"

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
		bool is_sensitive = zend_get_parameter_attribute_str(function->attributes, ZEND_STRL("sensitiveparameter"), i);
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

uint32_t asis_function_index(const zend_op_array *function)
{
	uint64_t key = key_of(function);
	uint32_t index = asis_find_function(key);
	if (index == ASIS_NO_FUNCTION && asis_is_traced(zend_string_hash_val(function->filename), asis_string(function->filename))) {
		return declare(key, declared_form(function), 0);
	}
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
