/* The kernel's part of the fence: a seccomp filter under which PHP's thread opens no socket, starts
 * no program and changes no file, whatever the table of built-ins says. The filter cannot be lifted,
 * so what asis and the test runner need is done by another thread (broker.c). Files in the overlay
 * may change. */
#include "internal.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* The kernel's ABI, from headers that not every system with a compiler has. */
typedef struct {
	uint16_t code;
	uint8_t if_true, if_false;
	uint32_t operand;
} instruction;

enum { LOAD = 0x20, IF_EQUAL = 0x15, IF_AT_LEAST = 0x35, IF_ANY_BIT = 0x45, ANSWER = 0x06 };
enum { AT_NUMBER = 0, AT_ARCHITECTURE = 4, AT_ARGUMENTS = 16 };
enum { TRAP = 0x00030000, FAIL = 0x00050000, ALLOW = 0x7fff0000 };
enum { SET_FILTER = 1, KEEP_SPECULATION = 4, RAISED_BY_FILTER = 1 };

/* From io_uring on, calls have the same numbers everywhere. Of those, only these two are let
 * through. The C library takes the others for ones that the kernel lacks, and uses older ones. */
enum { FIRST_RECENT = 425, CLOSE_RANGE = 436, FACCESSAT2 = 439 };

#if defined(__x86_64__)
#define ARCHITECTURE 0xc000003e
#define REGISTERS(context) ((context)->uc_mcontext.gregs)
static const int argument_registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9}, result_register = REG_RAX;
#elif defined(__aarch64__)
#define ARCHITECTURE 0xc00000b7
#define REGISTERS(context) ((context)->uc_mcontext.regs)
static const int argument_registers[] = {0, 1, 2, 3, 4, 5}, result_register = 0;
#endif

/* Why the filter is not in force: an errno, or -1 before it has been tried. */
static int obstacle = -1;

#ifdef ARCHITECTURE

#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

enum { FIRST = 1, SECOND = 2, FOURTH = 8 };

/* The filter lets a call through that has this as its last argument, which no watched call uses.
 * Only the signal handler passes it, and returning from that restores the register. */
static uint32_t password;

static const struct watched {
	uint32_t number;
	const char *name;
	/* Which argument, from 1, holds the flags of a call that may only read, or the path to delete. */
	uint8_t flags, path;
	/* For a call that may change the overlay: a bit for each argument that is a path. */
	uint8_t paths;
} watched[] = {
#define CALL(call, ...) {.number = SYS_##call, .name = #call, __VA_ARGS__}
	CALL(openat, .flags = 3, .paths = SECOND), CALL(unlinkat, .path = 2, .paths = SECOND),
	CALL(renameat2, .paths = SECOND | FOURTH), CALL(mkdirat, .paths = SECOND), CALL(mknodat), CALL(linkat), CALL(symlinkat),
	CALL(truncate), CALL(fchmod), CALL(fchmodat, .paths = SECOND), CALL(fchown), CALL(fchownat),
	CALL(utimensat, .paths = SECOND), CALL(setxattr), CALL(lsetxattr), CALL(fsetxattr), CALL(removexattr),
	CALL(lremovexattr), CALL(fremovexattr), CALL(open_by_handle_at), CALL(socket), CALL(connect), CALL(bind), CALL(shmget),
	CALL(semget), CALL(msgget), CALL(mq_open), CALL(mq_unlink),
#ifdef SYS_renameat
	CALL(renameat, .paths = SECOND | FOURTH),
#endif
#ifdef SYS_open
	CALL(open, .flags = 2, .paths = FIRST), CALL(unlink, .path = 1, .paths = FIRST), CALL(creat, .paths = FIRST),
	CALL(rename, .paths = FIRST | SECOND), CALL(mkdir, .paths = FIRST), CALL(rmdir, .paths = FIRST), CALL(mknod),
	CALL(link), CALL(symlink), CALL(chmod, .paths = FIRST), CALL(chown), CALL(lchown), CALL(utime, .paths = FIRST),
	CALL(utimes, .paths = FIRST), CALL(futimesat),
#endif
};

#define WATCHED (sizeof watched / sizeof *watched)

typedef struct {
	const struct watched *call;
	long arguments[6], result;
} attempt;

static void carry_out(void *context)
{
	attempt *it = context;
	const long *given = it->arguments;
	long result = syscall(it->call->number, given[0], given[1], given[2], given[3], given[4], given[5]);
	it->result = result < 0 ? -errno : result;
}

static bool change_overlay(attempt *it)
{
	for (size_t i = 0; i < 6; i++) {
		if ((it->call->paths >> i & 1) && !(it->arguments[i] && asis_is_in_overlay((const char *) it->arguments[i]))) {
			return false;
		}
	}
	if (it->call->paths) {
		it->arguments[5] = password;
		carry_out(it);
	}
	return it->call->paths;
}

/* PHP makes a file with mkstemp() behind a large php://temp or a compressed archive, and deletes
 * it at the end. That one is made in memory. */
static bool pretend(attempt *it)
{
	const struct watched *call = it->call;
	if (call->flags) {
		const int fresh = O_RDWR | O_CREAT | O_EXCL;
		if ((it->arguments[call->flags - 1] & fresh) != fresh || it->arguments[call->flags] != 0600) {
			return false;
		}
		int file = memfd_create("asis", MFD_CLOEXEC);
		it->result = file < 0 ? -errno : file;
		return true;
	}
	const char *path = call->path ? (const char *) it->arguments[call->path - 1] : "";
	it->result = -ENOENT;
	return *path == '/' && access(path, F_OK) != 0 && errno == ENOENT;
}

/* The signal comes at the system call itself, so the engine's frames are whole. */
static void on_trap(int signal, siginfo_t *about, void *context)
{
	int outer_errno = errno;
	attempt it = {.call = watched};
	while (it.call < watched + WATCHED && it.call->number != (uint32_t) about->si_syscall) {
		it.call++;
	}
	if (about->si_code != RAISED_BY_FILTER || it.call == watched + WATCHED) {
		return;
	}
	for (size_t i = 0; i < 6; i++) {
		it.arguments[i] = REGISTERS((ucontext_t *) context)[argument_registers[i]];
	}
	const zend_execute_data *call = EG(current_execute_data);
	bool is_open = asis_fence_level_for(call) == ASIS_FENCE_OPEN;
	if (!change_overlay(&it) && !(is_open && asis_delegate(carry_out, &it)) && !pretend(&it)) {
		it.result = -EACCES;
		/* Otherwise it is the engine or a debugger that keeps a cache or a log. */
		if (call && call->func && call->func->type == ZEND_INTERNAL_FUNCTION) {
			asis_name builtin = {.length = 0}, domain = {.length = 0};
			asis_append_function(&builtin, call->func);
			asis_append(&domain, asis_c_string("the kernel refused "));
			asis_append(&domain, asis_c_string(it.call->name));
			asis_fence_note((asis_bytes){builtin.text, builtin.length}, (asis_bytes){domain.text, domain.length});
		}
	}
	REGISTERS((ucontext_t *) context)[result_register] = it.result;
	errno = outer_errno;
}

static instruction *answer_if(instruction *next, uint16_t test, uint32_t number, uint32_t answer)
{
	*next++ = (instruction){test, 0, 1, number};
	*next++ = (instruction){ANSWER, 0, 0, answer};
	return next;
}

static int install_filter(void)
{
	instruction program[10 * WATCHED + 16] = {
		{LOAD, 0, 0, AT_ARCHITECTURE}, {IF_EQUAL, 1, 0, ARCHITECTURE}, {ANSWER, 0, 0, FAIL | ENOSYS}, {LOAD, 0, 0, AT_NUMBER},
	}, *next = program + 4;
	next = answer_if(next, IF_EQUAL, CLOSE_RANGE, ALLOW);
	next = answer_if(next, IF_EQUAL, FACCESSAT2, ALLOW);
	next = answer_if(next, IF_AT_LEAST, FIRST_RECENT, FAIL | ENOSYS);
	/* These come in a child, where no signal can be handled. */
	next = answer_if(next, IF_EQUAL, SYS_execve, FAIL | EACCES);
	next = answer_if(next, IF_EQUAL, SYS_execveat, FAIL | EACCES);
	if (syscall(SYS_getrandom, &password, sizeof password, 0) < 0) {
		return errno;
	}
	for (const struct watched *call = watched; call < watched + WATCHED; call++) {
		if (call->paths) {
			*next++ = (instruction){IF_EQUAL, 0, 4, call->number};
			*next++ = (instruction){LOAD, 0, 0, AT_ARGUMENTS + 8 * 5};
			next = answer_if(next, IF_EQUAL, password, ALLOW);
			*next++ = (instruction){LOAD, 0, 0, AT_NUMBER};
		}
		if (call->flags) {
			*next++ = (instruction){IF_EQUAL, 0, 4, call->number};
			*next++ = (instruction){LOAD, 0, 0, AT_ARGUMENTS + 8 * (call->flags - 1)};
			next = answer_if(next, IF_ANY_BIT, WRITING, TRAP);
			*next++ = (instruction){ANSWER, 0, 0, ALLOW};
		} else {
			next = answer_if(next, IF_EQUAL, call->number, TRAP);
		}
	}
	*next++ = (instruction){ANSWER, 0, 0, ALLOW};
	struct {
		unsigned short length;
		instruction *start;
	} filter = {next - program, program};
	struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER};
	sigset_t traps;
	sigemptyset(&traps);
	sigaddset(&traps, SIGSYS);
	if (!asis_start_broker()) {
		return EAGAIN;
	}
	bool is_in_force = sigaction(SIGSYS, &trap, NULL) == 0 && sigprocmask(SIG_UNBLOCK, &traps, NULL) == 0
		&& prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_seccomp, SET_FILTER, KEEP_SPECULATION, &filter) == 0;
	return is_in_force ? 0 : errno;
}

#else

static int install_filter(void)
{
	return ENOSYS;
}

#endif

/* Holds until the process ends, and in its forks. A second call has no effect. */
void asis_raise_kernel_fence(void)
{
	if (obstacle < 0) {
		obstacle = install_filter();
	}
}

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(kernel_obstacle_signature, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

/* Why the kernel does not back the fence, or null if it does. */
static ZEND_NAMED_FUNCTION(kernel_obstacle)
{
	ZEND_PARSE_PARAMETERS_NONE();
	asis_raise_kernel_fence();
	if (obstacle) {
		RETVAL_STRING(strerror(obstacle));
	}
}

const zend_function_entry asis_kernel_functions[] = {
	ASIS_FUNCTION(kernel_obstacle)
	ZEND_FE_END
};
