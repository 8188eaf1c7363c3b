/* Reads a node of SimpleXML or the DOM as its document's text and a path into that. It walks the tree
 * itself, since libxml's writer may raise errors. replay/suite/php/Values/Xml.php parses it again. */
#include "internal.h"
#include "zend_smart_str.h"

#define DEEPEST 200

/* These are the heads of libxml's public structures, whose headers a server need not have. */
enum { ELEMENT = 1, ATTRIBUTE = 2, TEXT = 3, CDATA = 4, INSTRUCTION = 7, COMMENT = 8, DOCUMENT = 9, DOCTYPE = 14 };

typedef struct xml_namespace {
	const struct xml_namespace *next;
	int type;
	const char *uri, *prefix;
} xml_namespace;

typedef struct xml_node {
	void *owner;
	int type;
	const char *name;
	const struct xml_node *children, *last, *parent, *next, *previous, *document;
	union {
		struct {
			const xml_namespace *namespace;
			const char *content;
			const struct xml_node *attributes;
			const xml_namespace *declared;
		};
		struct {
			int compression, standalone;
			void *subsets[2], *namespaces;
			const char *version, *encoding;
		};
		struct {
			void *tables[4];
			const char *public_id, *system_id;
		};
	};
} xml_node;

#if PHP_VERSION_ID >= 80400
typedef zend_string view_text;
#define VIEW_CHARS(text) ZSTR_VAL(text)
#define VIEW_TEXT(value) zend_string_copy(Z_STR_P(value))
#define FREE_VIEW_TEXT(text) zend_string_release(text)
#else
typedef char view_text;
#define VIEW_CHARS(text) (text)
#define VIEW_TEXT(value) estrdup(Z_STRVAL_P(value))
#define FREE_VIEW_TEXT(text) efree(text)
#endif

/* The head of a SimpleXMLElement. An object of the DOM has only the first field in common with it. */
typedef struct {
	const xml_node *const *node;
	void *document, *properties, *xpath;
	view_text *name, *namespace;
	int is_prefix;
	/* Whether it stands for the node, or for a list of its children or attributes. */
	int view;
} xml_object;

static const char *const views[] = {"node", "elements", "children", "attributes"};

typedef struct {
	smart_str text;
	/* If it is set, only this node, what it holds and its ancestors are written. */
	const xml_node *only;
	bool has_failed;
} writer;

static void write_text(writer *to, const char *text)
{
	size_t length = text ? strnlen(text, ASIS_MOST_INSIDE + 1) : 0;
	to->has_failed |= smart_str_get_len(&to->text) + length > ASIS_MOST_INSIDE;
	if (length && !to->has_failed) {
		smart_str_appendl(&to->text, text, length);
	}
}

static void write_all(writer *to, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		write_text(to, parts[i]);
	}
}

#define WRITE(to, ...) write_all(to, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static void write_escaped(writer *to, const char *text, bool is_quoted)
{
	for (; text && *text && !to->has_failed; text++) {
		const char *escape = *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '\r' ? "&#13;"
			: !is_quoted ? NULL : *text == '"' ? "&quot;" : *text == '\n' ? "&#10;" : *text == '\t' ? "&#9;" : NULL;
		write_text(to, escape ?: (const char[]){*text, '\0'});
	}
}

static void write_name(writer *to, const xml_node *node)
{
	const char *prefix = node->namespace ? node->namespace->prefix : NULL;
	WRITE(to, prefix, prefix ? ":" : "", node->name);
}

static void write_attributes(writer *to, const xml_node *element)
{
	for (const xml_namespace *it = element->declared; it; it = it->next) {
		WRITE(to, " xmlns", it->prefix ? ":" : "", it->prefix, "=\"");
		write_escaped(to, it->uri, true);
		write_text(to, "\"");
	}
	for (const xml_node *attribute = element->attributes; attribute; attribute = attribute->next) {
		write_text(to, " ");
		write_name(to, attribute);
		write_text(to, "=\"");
		for (const xml_node *part = attribute->children; part; part = part->next) {
			to->has_failed |= part->type != TEXT;
			write_escaped(to, part->content, true);
		}
		write_text(to, "\"");
	}
}

static void write_node(writer *to, const xml_node *node, int depth);

static void write_children(writer *to, const xml_node *parent, int depth)
{
	const xml_node *chosen = to->only;
	while (chosen && chosen->parent != parent) {
		chosen = chosen->parent;
	}
	for (const xml_node *child = chosen ?: parent->children; child && !to->has_failed; child = chosen ? NULL : child->next) {
		write_node(to, child, depth + 1);
	}
}

static void write_node(writer *to, const xml_node *node, int depth)
{
	to->has_failed |= depth > DEEPEST;
	switch (node->type) {
		case DOCUMENT:
			return write_children(to, node, depth);
		case ELEMENT:
			write_text(to, "<");
			write_name(to, node);
			write_attributes(to, node);
			write_text(to, ">");
			write_children(to, node, depth);
			write_text(to, "</");
			write_name(to, node);
			return write_text(to, ">");
		case TEXT:
			return write_escaped(to, node->content, false);
		case CDATA:
			return WRITE(to, "<![CDATA[", node->content, "]]>");
		case COMMENT:
			return WRITE(to, "<!--", node->content, "-->");
		case INSTRUCTION:
			return WRITE(to, "<?", node->name, node->content ? " " : "", node->content, "?>");
		case DOCTYPE:
			to->has_failed |= node->children != NULL;
			return WRITE(to, "<!DOCTYPE ", node->name, node->public_id ? " PUBLIC \"" : node->system_id ? " SYSTEM \"" : "",
				node->public_id, node->public_id ? "\" \"" : "", node->system_id, node->public_id || node->system_id ? "\">" : ">");
		default:
			to->has_failed = true;
	}
}

/* As XPath, for an element or an attribute. Its ancestors have been written, so they are not too many. */
static void append_path(smart_str *path, const xml_node *node, bool has_siblings)
{
	if (!node || node->type == DOCUMENT) {
		return;
	}
	zend_long position = 1;
	for (const xml_node *it = node->previous; it && (has_siblings || node->type == ATTRIBUTE); it = it->previous) {
		position += it->type == node->type;
	}
	append_path(path, node->parent, has_siblings);
	smart_str_appends(path, node->type == ATTRIBUTE ? "/@*[" : "/*[");
	smart_str_append_long(path, position);
	smart_str_appendc(path, ']');
}

static void add_declaration(zval *fields, const xml_node *document)
{
	writer to = {.text = {0}};
	WRITE(&to, "<?xml version=\"", document->version ?: "1.0", document->encoding ? "\" encoding=\"" : "", document->encoding,
		document->standalone == 1 ? "\" standalone=\"yes" : document->standalone == 0 ? "\" standalone=\"no" : "", "\"?>");
	add_assoc_str(fields, "declaration", smart_str_extract(&to.text));
}

/* Of a large document, as a feed is, an element keeps only its own part. A node that is in no
 * document has no declaration. */
static bool add_node(zval *fields, const xml_node *node)
{
	const xml_node *top = node, *element = node->type == ATTRIBUTE ? node->parent : node;
	while (top->parent) {
		top = top->parent;
	}
	writer to = {.has_failed = node->type != ELEMENT && node->type != ATTRIBUTE && node->type != DOCUMENT};
	write_node(&to, top, 0);
	if (to.has_failed && element && element->type == ELEMENT && element != top) {
		smart_str_free(&to.text);
		to = (writer){.only = element};
		write_node(&to, top, 0);
	}
	if (to.has_failed) {
		smart_str_free(&to.text);
		asis_give_up(fields);
		return false;
	}
	if (top->type == DOCUMENT) {
		add_declaration(fields, top);
	}
	smart_str path = {0};
	append_path(&path, node, !to.only);
	add_assoc_str(fields, "xml", smart_str_extract(&to.text));
	add_assoc_str(fields, "path", smart_str_extract(&path));
	return true;
}

static bool is_simple(const zend_object *object)
{
	const zend_class_entry *class = asis_built_in_class(object->ce);
	return class && (zend_string_equals_literal(class->name, "SimpleXMLElement") || zend_string_equals_literal(class->name, "SimpleXMLIterator"));
}

static xml_object *head_of(const zend_object *object)
{
	return (xml_object *) ((char *) object - object->handlers->offset);
}

static void add_view(zval *fields, const xml_object *head)
{
	add_assoc_string(fields, "view", views[head->view & 3]);
	if (head->name) {
		add_assoc_string(fields, "name", VIEW_CHARS(head->name));
	}
	if (head->namespace) {
		add_assoc_string(fields, head->is_prefix ? "prefix" : "namespace", VIEW_CHARS(head->namespace));
	}
}

void asis_look_inside_xml(zend_object *object, zval *fields)
{
	asis_bytes class = asis_string(object->ce->name);
	bool is_document = asis_is(class, "DOMDocument");
	if (!is_simple(object) && !is_document && !asis_is(class, "DOMElement") && !asis_is(class, "DOMAttr")) {
		return;
	}
	const xml_object *head = head_of(object);
	if (!head->node || !*head->node || !add_node(fields, *head->node)) {
		return;
	}
	zval spare;
	if (is_simple(object)) {
		add_view(fields, head);
	} else if (is_document) {
		add_assoc_bool(fields, "indents", zend_is_true(zend_read_property(object->ce, object, ZEND_STRL("formatOutput"), true, &spare)));
	}
}

static void set_view_text(view_text **slot, const zval *value)
{
	if (*slot) {
		FREE_VIEW_TEXT(*slot);
	}
	*slot = value && Z_TYPE_P(value) == IS_STRING ? VIEW_TEXT(value) : NULL;
}

/* Makes a SimpleXMLElement stand for what the fields say of its node. */
bool asis_set_xml_view(zend_object *object, const HashTable *fields)
{
	const zval *view = zend_hash_str_find(fields, ZEND_STRL("view")), *prefix = zend_hash_str_find(fields, ZEND_STRL("prefix"));
	for (int i = 0; i < 4 && is_simple(object) && view && Z_TYPE_P(view) == IS_STRING; i++) {
		if (asis_is(asis_string(Z_STR_P(view)), views[i])) {
			xml_object *head = head_of(object);
			head->view = i;
			head->is_prefix = prefix != NULL;
			set_view_text(&head->name, zend_hash_str_find(fields, ZEND_STRL("name")));
			set_view_text(&head->namespace, prefix ?: zend_hash_str_find(fields, ZEND_STRL("namespace")));
			return true;
		}
	}
	return false;
}
