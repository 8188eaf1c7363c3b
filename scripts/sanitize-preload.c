/* Preloaded by scripts/sanitize, so that the sanitizers work in a PHP that was built without them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int log_file = -1;

/* PHP loads its extensions with RTLD_DEEPBIND, which AddressSanitizer refuses. */
void *dlopen(const char *file, int flags)
{
	void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
	return next(file, flags & ~RTLD_DEEPBIND);
}

/* Opened now, since the fence lets no file be opened for writing later. */
__attribute__((constructor)) static void open_log(void)
{
	int file = open(getenv("SANITIZER_LOG"), O_WRONLY | O_APPEND);
	log_file = fcntl(file, F_DUPFD_CLOEXEC, 200);
	close(file);
}

/* Gets each report, even from a worker whose stderr nobody reads. */
void __sanitizer_on_print(const char *text)
{
	if (write(log_file, text, strlen(text)) < 0) {
		_exit(1);
	}
}
