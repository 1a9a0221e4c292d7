/* The system calls under stdio. There is no file system: the only file is the console. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int fail(int reason) {
    errno = reason;
    return -1;
}

/* Up to a line, as from a terminal. */
ssize_t read(int file, void *buffer, size_t size) {
    char *bytes = buffer;
    size_t count = 0;
    if (file != STDIN_FILENO) return fail(EBADF);
    for (int byte = 0; byte != '\n' && count < size && (byte = getchar()) != EOF;)
        bytes[count++] = byte;
    return count;
}

ssize_t write(int file, const void *buffer, size_t size) {
    if (file != STDOUT_FILENO && file != STDERR_FILENO) return fail(EBADF);
    return fwrite(buffer, 1, size, stdout);
}

int open(const char *path, int flags, ...) { return (void)path, (void)flags, fail(ENOENT); }
int close(int file) { return (void)file, fail(EBADF); }
off_t lseek(int file, off_t to, int from) { return (void)file, (void)to, (void)from, fail(ESPIPE); }
