/* A thread that the kernel's filter does not bind, since it is started first. It makes the calls
 * of asis and the test runner while PHP's own thread waits, so that the two never run at once. */
#include "internal.h"
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

static pthread_t broker, php_thread;
static bool is_running;
static sem_t asked, done;
static void (*task)(void *);
static void *task_context;

static void await(sem_t *signal)
{
	while (sem_wait(signal) != 0) {
	}
}

static void *run_tasks(void *unused)
{
	for (;;) {
		await(&asked);
		task(task_context);
		sem_post(&done);
	}
	return NULL;
}

static void on_fork(void)
{
	is_running = false;
}

bool asis_start_broker(void)
{
	/* PHP unloads its extensions as it ends, and the thread is still within this one. */
	Dl_info self;
	if (!dladdr(&broker, &self) || !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
		return false;
	}
	sigset_t all, usual;
	sigfillset(&all);
	sem_init(&asked, 0, 0);
	sem_init(&done, 0, 0);
	php_thread = pthread_self();
	/* Signals are for PHP's thread. */
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	is_running = pthread_create(&broker, NULL, run_tasks, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	pthread_atfork(NULL, NULL, on_fork);
	return is_running;
}

/* Returns false if there is no broker for this thread: in a fork, or in a library's own thread. */
bool asis_delegate(void (*work)(void *), void *context)
{
	if (!is_running || !pthread_equal(pthread_self(), php_thread)) {
		return false;
	}
	task = work;
	task_context = context;
	sem_post(&asked);
	await(&done);
	return true;
}

typedef struct {
	zif_handler handler;
	zend_execute_data *call;
	zval *result;
	sigset_t blocked;
	bool bailed_out;
} launch;

static void start_program(void *context)
{
	launch *job = context;
	sigset_t all;
	/* The program inherits this mask. */
	pthread_sigmask(SIG_SETMASK, &job->blocked, &all);
#ifdef ZEND_CHECK_STACK_LIMIT
	/* An error handler may run, and the limit lies in the other thread's stack. */
	void *limit = EG(stack_limit);
	EG(stack_limit) = NULL;
#endif
	zend_try {
		job->handler(job->call, job->result);
	} zend_catch {
		job->bailed_out = true;
	} zend_end_try();
#ifdef ZEND_CHECK_STACK_LIMIT
	EG(stack_limit) = limit;
#endif
	pthread_sigmask(SIG_SETMASK, &all, NULL);
}

bool asis_starts_program(asis_bytes builtin)
{
	static const char *const names[] = {"proc_open", "popen", "exec", "shell_exec", "system", "passthru", "pcntl_exec"};
	for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
		if (asis_is(builtin, names[i])) {
			return true;
		}
	}
	return false;
}

/* A child has the filter of the thread that made it, so the broker makes the whole call. */
void asis_start_program(zif_handler handler, INTERNAL_FUNCTION_PARAMETERS)
{
	launch job = {.handler = handler, .call = execute_data, .result = return_value};
	pthread_sigmask(SIG_SETMASK, NULL, &job.blocked);
	if (!asis_delegate(start_program, &job)) {
		handler(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	} else if (job.bailed_out) {
		zend_bailout();
	}
}
