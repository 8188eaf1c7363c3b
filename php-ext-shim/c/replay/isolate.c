/* Runs code in a fork, so that a fatal error, a crash or a hang costs that code alone. */
#include "internal.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include "zend_exceptions.h"
#include "zend_smart_str.h"

/* In a child: its ends of the pipes to and from its parent. */
static int reports = -1, inputs = -1;

/* In a parent: the child that is running or has paused, and the other ends. */
static struct {
	pid_t pid;
	int reports, inputs;
} child;

/* In the place of a message's length: the child waits for input. */
#define PAUSED SIZE_MAX

static bool write_all(int pipe, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(pipe, (const char *) bytes + done, length - done);
		if (written < 0 && errno != EINTR) {
			return false;
		}
		done += MAX(written, 0);
	}
	return true;
}

/* A message is its length and its bytes. */
static bool send_message(int pipe, asis_bytes message)
{
	return write_all(pipe, &message.length, sizeof message.length) && write_all(pipe, message.start, message.length);
}

static void send_report(asis_bytes report)
{
	if (!send_message(reports, report)) {
		_exit(1);
	}
}

static void read_input(void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t count = read(inputs, (char *) bytes + done, length - done);
		if (count == 0 || (count < 0 && errno != EINTR)) {
			_exit(1);
		}
		done += MAX(count, 0);
	}
}

/* Goes up with each file, class, function and constant. */
static uint32_t count_declared(void)
{
	return zend_hash_num_elements(&EG(included_files)) + zend_hash_num_elements(EG(class_table))
		+ zend_hash_num_elements(EG(function_table)) + zend_hash_num_elements(EG(zend_constants));
}

static uint32_t declared_at_start;

enum { CHILD_RETURNED, CHILD_BROKE, CHILD_FATAL };

static void (*next_error)(int level, zend_string *file, const uint32_t line, zend_string *message);

/* The child ends at the error itself, since PHP discards its output buffers when memory runs out
 * and is not sound afterwards; only a whole request goes on. The last two reports are the message and what was printed. */
static void end_at_fatal_error(int level, zend_string *file, const uint32_t line, zend_string *message)
{
	if ((level & E_FATAL_ERRORS) && asis_fence.level != ASIS_FENCE_REQUEST) {
		send_report(asis_string(message));
		send_report(OG(active) ? (asis_bytes){OG(active)->buffer.data, OG(active)->buffer.used} : asis_c_string(""));
		_exit(CHILD_FATAL);
	}
	next_error(level, file, line, message);
}

static ZEND_NORETURN void be_child(zend_fcall_info *code, zend_fcall_info_cache *cache)
{
	zval result;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	if (!next_error) {
		next_error = zend_error_cb;
		zend_error_cb = end_at_fatal_error;
	}
	asis_accept_objects();
	declared_at_start = count_declared();
	code->retval = &result;
	zend_try {
		zend_call_function(code, cache);
		_exit(EG(exception) ? CHILD_BROKE : CHILD_RETURNED);
	} zend_end_try();
	_exit(CHILD_BROKE);
}

#define TICK_MS 50
/* A child that waits uses no CPU, so it has this many times its limit by the clock. */
#define WAITING_FACTOR 10

static int64_t cpu_ms(pid_t process)
{
	clockid_t clock;
	struct timespec used = {0};
	if (clock_getcpuclockid(process, &clock) == 0) {
		clock_gettime(clock, &used);
	}
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Moves the whole reports from `at` on to the list, and returns whether the child has paused. */
static bool split_reports(const zend_string *received, size_t *at, zval *list)
{
	for (size_t length; ZSTR_LEN(received) - *at >= sizeof length; *at += sizeof length + length) {
		memcpy(&length, ZSTR_VAL(received) + *at, sizeof length);
		if (length > ZSTR_LEN(received) - *at - sizeof length) {
			return length == PAUSED;
		}
		add_next_index_stringl(list, ZSTR_VAL(received) + *at + sizeof length, length);
	}
	return false;
}

typedef enum { HAS_ENDED, HAS_PAUSED, IS_LATE } progress;

/* A child is late if it uses too much CPU time between two reports. How busy the machine is must not decide that. */
static progress receive(int64_t limit_ms, smart_str *received, zval *list)
{
	char chunk[1 << 16];
	size_t at = 0;
	for (int64_t ticks = 0, started_ms = 0;;) {
		int ready = poll(&(struct pollfd){.fd = child.reports, .events = POLLIN}, 1, TICK_MS);
		if (ready == 0) {
			int64_t now_ms = cpu_ms(child.pid);
			started_ms = ticks++ ? started_ms : now_ms;
			if (now_ms - started_ms > limit_ms || ticks * TICK_MS / WAITING_FACTOR > limit_ms) {
				return IS_LATE;
			}
			continue;
		}
		ssize_t count = ready > 0 ? read(child.reports, chunk, sizeof chunk) : -1;
		if (count > 0) {
			smart_str_appendl(received, chunk, count);
			ticks = 0;
			if (split_reports(received->s, &at, list)) {
				return HAS_PAUSED;
			}
		} else if (count == 0 || errno != EINTR) {
			return count == 0 ? HAS_ENDED : IS_LATE;
		}
	}
}

/* Returns the code of its exit. */
static int end_child(bool is_by_force)
{
	int status = 0;
	if (is_by_force) {
		kill(child.pid, SIGKILL);
	}
	close(child.reports);
	close(child.inputs);
	while (waitpid(child.pid, &status, 0) < 0 && errno == EINTR) {
	}
	child.pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : CHILD_BROKE;
}

static void await_child(zend_long limit_ms, zval *return_value)
{
	zval list;
	smart_str received = {0};
	array_init(&list);
	progress progress = receive(limit_ms, &received, &list);
	smart_str_free(&received);
	int code = progress == HAS_PAUSED ? CHILD_RETURNED : end_child(progress == IS_LATE);
	array_init(return_value);
	add_next_index_string(return_value, progress == IS_LATE ? "timeout" : progress == HAS_PAUSED ? "paused"
		: code == CHILD_RETURNED ? "returned" : code == CHILD_FATAL ? "fatal" : "crash");
	add_next_index_zval(return_value, &list);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(isolate_signature, 0, 2, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, code, IS_CALLABLE, 0)
	ZEND_ARG_TYPE_INFO(0, cpuMs, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* Returns how the child ended ("returned", "paused", "fatal", "timeout" or "crash") and its reports.
 * An earlier child that has paused ends here. */
static ZEND_NAMED_FUNCTION(isolate)
{
	zend_fcall_info code;
	zend_fcall_info_cache cache;
	zend_long timeout_ms;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_FUNC(code, cache)
		Z_PARAM_LONG(timeout_ms)
	ZEND_PARSE_PARAMETERS_END();

	if (child.pid) {
		end_child(true);
	}
	asis_find_statics();
	int up[2], down[2];
	pid_t pid = pipe(up) == 0 && pipe(down) == 0 ? fork() : -1;
	if (pid < 0) {
		zend_throw_error(NULL, "asis cannot fork PHP: %s", strerror(errno));
		RETURN_THROWS();
	}
	close(up[pid != 0]);
	close(down[pid == 0]);
	if (pid == 0) {
		reports = up[1];
		inputs = down[0];
		be_child(&code, &cache);
	}
	child.pid = pid;
	child.reports = up[0];
	child.inputs = down[1];
	await_child(timeout_ms, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(await_input_signature, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

/* Pauses isolated code until its parent resumes it, and gives the input. Gives null at once if the child has
 * loaded or declared anything, and so no longer stands for a new one. */
static ZEND_NAMED_FUNCTION(await_input)
{
	ZEND_PARSE_PARAMETERS_NONE();
	size_t length = PAUSED;
	if (reports < 0 || count_declared() != declared_at_start || !write_all(reports, &length, sizeof length)) {
		RETURN_NULL();
	}
	read_input(&length, sizeof length);
	zend_string *input = zend_string_alloc(length, false);
	read_input(ZSTR_VAL(input), length);
	ZSTR_VAL(input)[length] = '\0';
	RETURN_STR(input);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(resume_signature, 0, 2, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, input, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, cpuMs, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* Has the child that paused go on. Returns what `isolate` does. */
static ZEND_NAMED_FUNCTION(resume)
{
	zend_string *input;
	zend_long timeout_ms;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_STR(input)
		Z_PARAM_LONG(timeout_ms)
	ZEND_PARSE_PARAMETERS_END();
	if (!child.pid) {
		zend_throw_error(NULL, "No isolated code has paused");
		RETURN_THROWS();
	}
	/* If it has died meanwhile, its reports end. */
	send_message(child.inputs, asis_string(input));
	await_child(timeout_ms, return_value);
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(report_signature, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, report, IS_STRING, 0)
ZEND_END_ARG_INFO()

/* Sends a report from isolated code to its parent. */
static ZEND_NAMED_FUNCTION(report)
{
	zend_string *text;
	ZEND_PARSE_PARAMETERS_START(1, 1)
		Z_PARAM_STR(text)
	ZEND_PARSE_PARAMETERS_END();
	if (reports < 0) {
		zend_throw_error(NULL, "Only isolated code can report");
		RETURN_THROWS();
	}
	send_report(asis_string(text));
}

const zend_function_entry asis_isolate_functions[] = {
	ASIS_FUNCTION(isolate)
	ASIS_FUNCTION(await_input)
	ASIS_FUNCTION(resume)
	ASIS_FUNCTION(report)
	ZEND_FE_END
};
