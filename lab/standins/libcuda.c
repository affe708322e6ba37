/* libcuda.so.1. It decides nothing: each call goes to a process that cuInit starts, which cuda_calls.py describes. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef DRIVER
#define DRIVER "/usr/lib/gpufleet-lab/cuda-driver"
#endif

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, NOT_SUPPORTED = 801, UNKNOWN = 999 };
enum { MOST_PARAMETERS = 512 };

struct request { char name[32]; uint64_t words[7], context, size; };
struct reply { uint64_t status, words[2], size; };

extern char **environ;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int channel = -1;
static pid_t owner;
static __thread uint64_t current;

static int move(void *bytes, size_t size, int out)
{
    for (char *at = bytes; size;) {
        ssize_t done = out ? send(channel, at, size, MSG_NOSIGNAL) : recv(channel, at, size, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return 0;
        at += done;
        size -= done;
    }
    return 1;
}

/* Send a request with its bytes, and take a reply of at most `room` bytes. Like CUDA, this does not survive a fork. */
static int exchange(struct request *request, const void *input, struct reply *reply, void *output, size_t room)
{
    if (channel < 0 || owner != getpid())
        return NOT_INITIALIZED;
    request->context = current;
    pthread_mutex_lock(&turn);
    int whole = move(request, sizeof *request, 1) && move((void *)input, request->size, 1) &&
                move(reply, sizeof *reply, 0) && reply->size <= room && move(output, reply->size, 0);
    pthread_mutex_unlock(&turn);
    return whole ? (int)reply->status : UNKNOWN;
}

/* For the calls that have one word or a text as their argument, and at most one word as their result. */
static int ask(const char *name, uint64_t word, const char *text, uint64_t *result)
{
    struct request request = { .words = { word }, .size = text ? strlen(text) : 0 };
    struct reply reply;
    snprintf(request.name, sizeof request.name, "%s", name);
    int status = exchange(&request, text, &reply, NULL, 0);
    if (status == SUCCESS && result)
        *result = reply.words[0];
    return status;
}

static int ask_int(const char *name, uint64_t word, int *result)
{
    uint64_t wide;
    int status = result ? ask(name, word, NULL, &wide) : INVALID_VALUE;
    if (status == SUCCESS)
        *result = wide;
    return status;
}

static int ask_handle(const char *name, uint64_t word, const char *text, void **result)
{
    uint64_t handle;
    int status = result ? ask(name, word, text, &handle) : INVALID_VALUE;
    if (status == SUCCESS)
        *result = (void *)handle;
    return status;
}

int cuInit(unsigned int flags)
{
    if (flags != 0)
        return INVALID_VALUE;
    if (channel >= 0)
        return owner == getpid() ? SUCCESS : NOT_INITIALIZED;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return UNKNOWN;
    pid_t driver;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int failed = posix_spawn(&driver, DRIVER, &actions, NULL, (char *[]){ DRIVER, NULL }, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel = ends[0];
    owner = getpid();
    int status = failed ? UNKNOWN : ask("init", 0, NULL, NULL);
    if (status == SUCCESS) {
        open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
        return status;
    }
    close(channel);
    channel = -1;
    if (!failed)
        waitpid(driver, NULL, 0);
    return status;
}

int cuGetErrorName(int error, const char **name)
{
    static const struct { int error; const char *name; } names[] = {
        { 0, "CUDA_SUCCESS" },
        { 1, "CUDA_ERROR_INVALID_VALUE" },
        { 2, "CUDA_ERROR_OUT_OF_MEMORY" },
        { 3, "CUDA_ERROR_NOT_INITIALIZED" },
        { 46, "CUDA_ERROR_DEVICE_UNAVAILABLE" },
        { 100, "CUDA_ERROR_NO_DEVICE" },
        { 101, "CUDA_ERROR_INVALID_DEVICE" },
        { 201, "CUDA_ERROR_INVALID_CONTEXT" },
        { 218, "CUDA_ERROR_INVALID_PTX" },
        { 400, "CUDA_ERROR_INVALID_HANDLE" },
        { 500, "CUDA_ERROR_NOT_FOUND" },
        { 700, "CUDA_ERROR_ILLEGAL_ADDRESS" },
        { 716, "CUDA_ERROR_MISALIGNED_ADDRESS" },
        { 801, "CUDA_ERROR_NOT_SUPPORTED" },
        { 802, "CUDA_ERROR_SYSTEM_NOT_READY" },
        { 803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" },
        { 999, "CUDA_ERROR_UNKNOWN" },
    };
    if (!name)
        return INVALID_VALUE;
    *name = NULL;
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        if (names[index].error == error)
            *name = names[index].name;
    return *name ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGetCount(int *count)
{
    return ask_int("count", 0, count);
}

int cuDeviceGet(int *device, int ordinal)
{
    return ask_int("device", ordinal, device);
}

int cuDeviceGetName(char *name, int room, int device)
{
    char whole[256] = "";
    struct request request = { "name", { device } };
    struct reply reply;
    int status = name && room > 0 ? exchange(&request, NULL, &reply, whole, sizeof whole - 1) : INVALID_VALUE;
    if (status == SUCCESS)
        snprintf(name, room, "%s", whole);
    return status;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    return ask_handle("retain", device, NULL, context);
}

int cuCtxSetCurrent(void *context)
{
    int status = ask("select", (uint64_t)context, NULL, NULL);
    if (status == SUCCESS)
        current = (uint64_t)context;
    return status;
}

int cuCtxSynchronize(void)
{
    return ask("synchronize", 0, NULL, NULL);
}

int cuMemGetInfo_v2(size_t *left, size_t *total)
{
    struct request request = { "memory" };
    struct reply reply;
    int status = exchange(&request, NULL, &reply, NULL, 0);
    if (status == SUCCESS && left)
        *left = reply.words[0];
    if (status == SUCCESS && total)
        *total = reply.words[1];
    return status;
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    return address ? ask("allocate", size, NULL, address) : INVALID_VALUE;
}

int cuMemFree_v2(uint64_t address)
{
    return ask("free", address, NULL, NULL);
}

int cuMemcpyDtoH_v2(void *target, uint64_t address, size_t size)
{
    struct request request = { "copy", { address, size } };
    struct reply reply;
    return target ? exchange(&request, NULL, &reply, target, size) : INVALID_VALUE;
}

int cuModuleLoadData(void **module, const void *image)
{
    return image ? ask_handle("load", 0, image, module) : INVALID_VALUE;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return name ? ask_handle("function", (uint64_t)module, name, function) : INVALID_VALUE;
}

int cuLaunchKernel(void *function, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z, unsigned int block_x,
                   unsigned int block_y, unsigned int block_z, unsigned int shared, void *stream, void **parameters,
                   void **extra)
{
    if (stream || extra)
        return NOT_SUPPORTED;
    /* Only the kernel knows how many bytes each pointer stands for. Each value travels as one word. */
    unsigned char sizes[MOST_PARAMETERS];
    uint64_t values[MOST_PARAMETERS] = { 0 };
    struct request question = { "sizes", { (uint64_t)function } };
    struct reply reply;
    int status = exchange(&question, NULL, &reply, sizes, sizeof sizes);
    if (status != SUCCESS)
        return status;
    for (size_t index = 0; index < reply.size; index++) {
        if (!parameters || !parameters[index])
            return INVALID_VALUE;
        memcpy(&values[index], parameters[index], sizes[index]);
    }
    struct request launch = {
        "launch",
        { (uint64_t)function, grid_x, grid_y, grid_z, block_x, block_y, block_z },
        .size = reply.size * sizeof *values,
    };
    return exchange(&launch, values, &reply, NULL, 0);
}
