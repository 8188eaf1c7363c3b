/* Runs code in a fork, so that a fatal error, a crash or a hang costs that code alone. */
#include "internal.h"
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include "zend_exceptions.h"
#include "zend_smart_str.h"

/* The child's end of the pipe to its parent. */
static int reports = -1;

/* A report is its length and its bytes. */
static void send_report(asis_bytes report)
{
	const asis_bytes parts[] = {{(const char *) &report.length, sizeof report.length}, report};
	for (size_t i = 0; i < 2; i++) {
		for (size_t done = 0; done < parts[i].length;) {
			ssize_t written = write(reports, parts[i].start + done, parts[i].length - done);
			if (written < 0 && errno != EINTR) {
				_exit(1);
			}
			done += MAX(written, 0);
		}
	}
}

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

/* Reads to the end, and returns false if the child used too much CPU time between two reports. How busy the
 * machine is must not decide that. */
static bool receive(int pipe, pid_t child, int64_t limit_ms, smart_str *received)
{
	char chunk[1 << 16];
	for (int64_t ticks = 0, started_ms = 0;;) {
		int ready = poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, TICK_MS);
		if (ready == 0) {
			int64_t now_ms = cpu_ms(child);
			started_ms = ticks++ ? started_ms : now_ms;
			if (now_ms - started_ms > limit_ms || ticks * TICK_MS / WAITING_FACTOR > limit_ms) {
				return false;
			}
			continue;
		}
		ssize_t count = ready > 0 ? read(pipe, chunk, sizeof chunk) : -1;
		if (count > 0) {
			smart_str_appendl(received, chunk, count);
			ticks = 0;
		} else if (count == 0 || errno != EINTR) {
			return count == 0;
		}
	}
}

static void split_reports(const zend_string *received, zval *list)
{
	size_t at = 0, length;
	array_init(list);
	while (received && ZSTR_LEN(received) - at >= sizeof length) {
		memcpy(&length, ZSTR_VAL(received) + at, sizeof length);
		at += sizeof length;
		if (length > ZSTR_LEN(received) - at) {
			break;
		}
		add_next_index_stringl(list, ZSTR_VAL(received) + at, length);
		at += length;
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(isolate_signature, 0, 2, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, code, IS_CALLABLE, 0)
	ZEND_ARG_TYPE_INFO(0, cpuMs, IS_LONG, 0)
ZEND_END_ARG_INFO()

/* Returns how the child ended ("returned", "fatal", "timeout" or "crash") and its reports. */
static ZEND_NAMED_FUNCTION(isolate)
{
	zend_fcall_info code;
	zend_fcall_info_cache cache;
	zend_long timeout_ms;
	ZEND_PARSE_PARAMETERS_START(2, 2)
		Z_PARAM_FUNC(code, cache)
		Z_PARAM_LONG(timeout_ms)
	ZEND_PARSE_PARAMETERS_END();

	asis_find_statics();
	int ends[2], status = 0;
	pid_t child = pipe(ends) == 0 ? fork() : -1;
	if (child < 0) {
		zend_throw_error(NULL, "asis cannot fork PHP: %s", strerror(errno));
		RETURN_THROWS();
	}
	if (child == 0) {
		close(ends[0]);
		reports = ends[1];
		be_child(&code, &cache);
	}
	close(ends[1]);
	smart_str received = {0};
	bool is_in_time = receive(ends[0], child, timeout_ms, &received);
	close(ends[0]);
	if (!is_in_time) {
		kill(child, SIGKILL);
	}
	while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
	}

	int code_of_exit = WIFEXITED(status) ? WEXITSTATUS(status) : CHILD_BROKE;
	zval list;
	split_reports(received.s, &list);
	smart_str_free(&received);
	array_init(return_value);
	add_next_index_string(return_value, !is_in_time ? "timeout"
		: code_of_exit == CHILD_RETURNED ? "returned" : code_of_exit == CHILD_FATAL ? "fatal" : "crash");
	add_next_index_zval(return_value, &list);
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
	ASIS_FUNCTION(report)
	ZEND_FE_END
};
