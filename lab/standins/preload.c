/* Preloaded on every lab host, for what no mount can simulate: the kernel's release, and /proc/modules, which a
 * controller's kernel without loadable modules does not have. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

int uname(struct utsname *name)
{
    if (syscall(SYS_uname, name) != 0)
        return -1;
    int file = open("/etc/lab/release", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        ssize_t length = read(file, name->release, sizeof name->release - 1);
        if (length > 0)
            name->release[name->release[length - 1] == '\n' ? length - 1 : length] = '\0';
        close(file);
    }
    return 0;
}

/* Returns a file that lists the simulated modules of /sys/module, in the kernel's format. */
static int list_modules(void)
{
    int file = memfd_create("modules", MFD_CLOEXEC);
    glob_t found;
    if (file < 0 || glob("/sys/module/*/refcnt", 0, NULL, &found) != 0)
        return file;
    for (size_t index = 0; index < found.gl_pathc; index++)
        dprintf(file, "%s 16384 0 - Live 0x0000000000000000\n", basename(dirname(found.gl_pathv[index])));
    globfree(&found);
    lseek(file, 0, SEEK_SET);
    return file;
}

/* Python opens its files with this. */
int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return strcmp(path, "/proc/modules") == 0 ? list_modules() : syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
