/* Preloaded in containers, to report no limit on locked memory. A lab host lacks the capability to lift the real one. */
#define _GNU_SOURCE
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *limit)
{
    if (resource != RLIMIT_MEMLOCK)
        return syscall(SYS_prlimit64, 0, resource, NULL, limit);
    limit->rlim_cur = limit->rlim_max = RLIM64_INFINITY;
    return 0;
}

int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    return getrlimit64(resource, (struct rlimit64 *)limit);
}
