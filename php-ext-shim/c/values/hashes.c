/* Reads and sets how far a HashContext has come. */
#include "internal.h"
#include "ext/hash/php_hash.h"

bool asis_is_hash(const zend_object *object)
{
	return object->ce == php_hashcontext_ce;
}

/* Of what it has been given so far. Unlike its workings, this does not show in what pieces. */
static void add_digest(const php_hashcontext_object *hash, zval *fields)
{
	_Alignas(64) unsigned char copy[2048];
	unsigned char digest[128];
	char hex[2 * sizeof digest];
	if (hash->ops->context_size > sizeof copy || hash->ops->digest_size > sizeof digest) {
		return asis_give_up(fields);
	}
	hash->ops->hash_init(copy, NULL);
	hash->ops->hash_copy(hash->ops, hash->context, copy);
	hash->ops->hash_final(digest, copy);
	php_hash_bin2hex(hex, digest, hash->ops->digest_size);
	add_assoc_stringl(fields, "digest", hex, 2 * hash->ops->digest_size);
}

/* The workings are what serialize() would write, and then an HMAC's padded key. XXH3 has none. */
static void add_workings(const php_hashcontext_object *hash, zval *fields)
{
	zval workings, state;
	zend_long layout = 0;
	ZVAL_UNDEF(&state);
	if (hash->ops->hash_serialize && hash->ops->hash_serialize(hash, &layout, &state) == 0) {
		array_init(&workings);
		add_next_index_long(&workings, layout);
		add_next_index_zval(&workings, &state);
		if (hash->key) {
			add_next_index_stringl(&workings, (const char *) hash->key, hash->ops->block_size);
		}
		add_assoc_zval(fields, "workings", &workings);
	}
}

void asis_look_inside_hash(zend_object *object, zval *fields)
{
	const php_hashcontext_object *hash = asis_is_hash(object) ? php_hashcontext_from_object(object) : NULL;
	if (!hash || !hash->ops) {
		return;
	}
	add_assoc_string(fields, "algorithm", hash->ops->algo);
	if (hash->context) {
		add_workings(hash, fields);
		add_digest(hash, fields);
	}
}

/* The context must be open, and of the same algorithm. PHP checks the workings as unserialize() does. */
bool asis_set_hash(zend_object *object, const HashTable *fields)
{
	php_hashcontext_object *hash = php_hashcontext_from_object(object);
	const zval *workings = zend_hash_str_find(fields, ZEND_STRL("workings"));
	if (!hash->context || !hash->ops->hash_unserialize || !workings || Z_TYPE_P(workings) != IS_ARRAY) {
		return false;
	}
	const HashTable *parts = Z_ARRVAL_P(workings);
	const zval *layout = zend_hash_index_find(parts, 0), *state = zend_hash_index_find(parts, 1), *key = zend_hash_index_find(parts, 2);
	bool has_key = key && Z_TYPE_P(key) == IS_STRING && Z_STRLEN_P(key) == hash->ops->block_size;
	if (!layout || Z_TYPE_P(layout) != IS_LONG || !state || has_key != (hash->key != NULL)) {
		return false;
	}
	if (hash->ops->hash_unserialize(hash, Z_LVAL_P(layout), state) != 0) {
		hash->ops->hash_init(hash->context, NULL);
		return false;
	}
	if (has_key) {
		memcpy(hash->key, Z_STRVAL_P(key), Z_STRLEN_P(key));
	}
	return true;
}
