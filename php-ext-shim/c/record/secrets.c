/* Shows the core the places where secrets are named, whether or not a call is sampled. It only
 * reads: no auto-global is armed, no constant is evaluated and nothing is allocated. */
#include "internal.h"
#include "SAPI.h"

#define DEEPEST 6
#define MOST_VALUES 2048

extern char **environ;

/* A walk over one argument, or over the entries of one holder. */
typedef struct {
	uint8_t holder;
	uint32_t function;
	uint32_t nth;
	uint32_t values_left;
} walk;

static const struct {
	const char *name;
	int track;
	uint8_t holder;
} superglobals[] = {
	{"_ENV", TRACK_VARS_ENV, ASIS_HOLDER_ENVIRONMENT},
	{"_SERVER", TRACK_VARS_SERVER, ASIS_HOLDER_SERVER},
	{"_COOKIE", TRACK_VARS_COOKIE, ASIS_HOLDER_COOKIE},
	{"_POST", TRACK_VARS_POST, ASIS_HOLDER_FIELD},
	{"_GET", TRACK_VARS_GET, ASIS_HOLDER_FIELD},
	{"_SESSION", -1, ASIS_HOLDER_SESSION},
};

#define SUPERGLOBALS (sizeof superglobals / sizeof *superglobals)

/* How far this request's tables have been read. */
static struct {
	uint32_t constants;
	uint32_t classes;
	uint32_t looks;
	uint64_t sizes;
	bool has_ended;
} seen;

static void tell_text(const walk *walk, asis_bytes name, asis_bytes text)
{
	if (walk->holder == ASIS_HOLDER_PARAMETER) {
		asis_tell_argument(walk->function, walk->nth, name, text);
	} else {
		asis_tell_entry(walk->holder, name, text);
	}
}

static void tell(walk *walk, asis_bytes name, zval *value, int depth)
{
	if (!walk->values_left) {
		return;
	}
	walk->values_left--;
	ZVAL_DEREF(value);
	if (Z_TYPE_P(value) == IS_STRING) {
		tell_text(walk, name, asis_string(Z_STR_P(value)));
	} else if (Z_TYPE_P(value) == IS_LONG && walk->holder == ASIS_HOLDER_PARAMETER) {
		char digits[MAX_LENGTH_OF_LONG + 1];
		snprintf(digits, sizeof digits, ZEND_LONG_FMT, Z_LVAL_P(value));
		tell_text(walk, name, asis_c_string(digits));
	} else if (Z_TYPE_P(value) == IS_ARRAY && depth < DEEPEST) {
		zend_string *key;
		zval *entry;
		ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL_P(value), key, entry) {
			if (!walk->values_left) {
				break;
			}
			/* An entry goes by its array's name, unless its own key says more. */
			bool is_own = key
				&& (!name.length || walk->holder == ASIS_HOLDER_PARAMETER || asis_is_secret_name(asis_string(key)));
			tell(walk, is_own ? asis_string(key) : name, entry, depth + 1);
		} ZEND_HASH_FOREACH_END();
	}
}

bool asis_has_secret_parameters(uint32_t function)
{
	return asis_secret_parameter(function, 0) != ASIS_NO_PARAMETER;
}

void asis_tell_arguments(uint32_t function, zend_execute_data *frame)
{
	const zend_op_array *code = &frame->func->op_array;
	asis_bytes none = {NULL, 0};
	if ((code->fn_flags & ZEND_ACC_GENERATOR) && !asis_generator_is_starting(frame)) {
		return;
	}
	for (uint32_t nth = 0, position; (position = asis_secret_parameter(function, nth)) != ASIS_NO_PARAMETER; nth++) {
		walk walk = {ASIS_HOLDER_PARAMETER, function, nth, MOST_VALUES};
		bool is_variadic = position >= code->num_args;
		for (uint32_t i = position; i < ZEND_CALL_NUM_ARGS(frame) && (is_variadic || i == position); i++) {
			tell(&walk, none, asis_argument(frame, i), 0);
		}
		if (is_variadic && (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS)) {
			zval named;
			ZVAL_ARR(&named, frame->extra_named_params);
			tell(&walk, none, &named, 0);
		}
	}
}

static void tell_holder(uint8_t holder, asis_bytes name, zval *value)
{
	tell(&(walk){.holder = holder, .values_left = MOST_VALUES}, name, value, 0);
}

static void tell_new_constants(void)
{
	for (const HashTable *table = EG(zend_constants); seen.constants < table->nNumUsed; seen.constants++) {
		const Bucket *bucket = &table->arData[seen.constants];
		zend_constant *constant = Z_TYPE(bucket->val) == IS_PTR ? Z_PTR(bucket->val) : NULL;
		if (constant && ZEND_CONSTANT_MODULE_NUMBER(constant) == PHP_USER_CONSTANT) {
			tell_holder(ASIS_HOLDER_CONSTANT, asis_string(bucket->key), &constant->value);
		}
	}
	for (const HashTable *table = EG(class_table); seen.classes < table->nNumUsed; seen.classes++) {
		const zval *entry = &table->arData[seen.classes].val;
		zend_class_entry *class = Z_TYPE_P(entry) == IS_PTR ? Z_PTR_P(entry) : NULL;
		if (class && class->type == ZEND_USER_CLASS) {
			zend_string *name;
			zend_class_constant *constant;
			ZEND_HASH_FOREACH_STR_KEY_PTR(&class->constants_table, name, constant) {
				if (Z_TYPE(constant->value) == IS_STRING) {
					tell_holder(ASIS_HOLDER_CONSTANT, asis_string(name), &constant->value);
				}
			} ZEND_HASH_FOREACH_END();
		}
	}
}

/* The array as the program has it now, which may no longer be the one that PHP filled. */
static zval *superglobal(size_t index)
{
	return zend_hash_str_find_ind(&EG(symbol_table), superglobals[index].name, strlen(superglobals[index].name));
}

/* Changes when an entry is added to any holder, or `putenv` replaces one. */
static uint64_t sizes(void)
{
	uint64_t sizes = 1;
	for (size_t i = 0; i < SUPERGLOBALS; i++) {
		zval *array = superglobal(i);
		if (array) {
			ZVAL_DEREF(array);
			sizes = asis_mix(sizes, Z_TYPE_P(array) == IS_ARRAY ? zend_hash_num_elements(Z_ARRVAL_P(array)) : 0);
		}
	}
	for (char **entry = environ; entry && *entry; entry++) {
		sizes = asis_mix(sizes, ASIS_ADDRESS(*entry));
	}
	return sizes;
}

static void tell_variables(void)
{
	asis_bytes none = {NULL, 0};
	for (char **entry = environ; entry && *entry; entry++) {
		const char *equals = strchr(*entry, '=');
		if (equals) {
			asis_tell_entry(ASIS_HOLDER_ENVIRONMENT, (asis_bytes){*entry, equals - *entry}, asis_c_string(equals + 1));
		}
	}
	for (size_t i = 0; i < SUPERGLOBALS; i++) {
		zval *now = superglobal(i);
		zval *filled = superglobals[i].track < 0 ? NULL : &PG(http_globals)[superglobals[i].track];
		if (filled && Z_TYPE_P(filled) == IS_ARRAY && !(now && Z_TYPE_P(now) == IS_ARRAY && Z_ARR_P(now) == Z_ARR_P(filled))) {
			tell_holder(superglobals[i].holder, none, filled);
		}
		if (now) {
			tell_holder(superglobals[i].holder, none, now);
		}
	}
	if (SG(request_info).auth_password) {
		asis_tell_entry(ASIS_HOLDER_SERVER, asis_c_string("PHP_AUTH_PW"), asis_c_string(SG(request_info).auth_password));
	}
}

/* Comes before each copy is sent, because the recording may end before the request does. */
void asis_tell_surroundings(void)
{
	/* Stream wrappers may still run after the superglobals have been freed. */
	if (seen.has_ended || !asis_wants_secrets()) {
		return;
	}
	tell_new_constants();
	uint64_t now = sizes();
	/* A value that is overwritten in place changes no size. */
	if (now != seen.sizes || ++seen.looks % 1024 == 0) {
		seen.sizes = now;
		tell_variables();
	}
}

void asis_secrets_start_over(void)
{
	memset(&seen, 0, sizeof seen);
}

/* Reads everything once more, for what has changed and what found the ring full. */
void asis_secrets_end_request(void)
{
	if (asis_is_recording()) {
		asis_secrets_start_over();
		asis_tell_surroundings();
	}
	seen.has_ended = true;
}
