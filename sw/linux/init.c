/* The first process. It runs a shell, or the command of `coosca linux --run`, and then ends the
   simulation with that one's status. */
#include <coosca/devices.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#ifdef ROOT_IS_ON_DISK /* Debian, after sw/debian/init */
#define OURS "/run/coosca"
#define SHELL "bash"
#define SETTINGS \
    "PATH=" OURS "/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/root", "TERM=xterm", \
        "USER=root", "LANG=C.UTF-8"
#else
#define OURS "/coosca"
#define SHELL "sh"
#define SETTINGS "PATH=/bin:/sbin:/usr/bin:/usr/sbin:/root"
#endif

#define COMMAND OURS "/command"
#define PIPED OURS "/piped" /* it exists when coosca's input is not a terminal */
#define DROPPED OURS "/dropped" /* it exists when nothing that is written to the disk is kept */
#define CTRL_D 4
#define READY "\5" /* coosca holds back the input until it sees this */

static void print(const char *text) { write(STDOUT_FILENO, text, strlen(text)); }
static int exists(const char *path) { return access(path, F_OK) == 0; }

/* Ctrl-C and job control need a controlling terminal, which /dev/console cannot be. */
static void take_terminal(void) {
    setsid();
    int terminal = open("/dev/ttyS0", O_RDWR);
    if (terminal < 0) return;
    for (int stream = 0; stream < 3; stream++) dup2(terminal, stream);
    close(terminal);
    ioctl(STDIN_FILENO, TIOCSCTTY, 1);
}

static void set_up_terminal(void) {
    struct termios mode;
    tcgetattr(STDIN_FILENO, &mode);
    if (exists(PIPED)) cfmakeraw(&mode);
    mode.c_oflag &= ~OPOST; /* the host's terminal adds the carriage returns */
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

/* Input from a file or a pipe should behave as one: no echo, no editing, and a lasting end. */
static void read_through_pipe(void) {
    int ends[2];
    pipe(ends);
    if (fork() == 0) {
        char bytes[1024], *end = NULL;
        close(ends[0]);
        for (ssize_t size; !end && (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;) {
            end = memchr(bytes, CTRL_D, size);
            write(ends[1], bytes, end ? end - bytes : size);
        }
        _exit(0);
    }
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

static pid_t start_shell(void) {
    char *environment[] = {"HOME=/root", SETTINGS, NULL, NULL};
    char *arguments[] = {SHELL, exists(COMMAND) ? COMMAND : NULL, NULL, NULL};
    int says_ready = 0;
#ifdef ROOT_IS_ON_DISK /* Bash is slow to start, so that too is left to the reference. */
    says_ready = exists(COMMAND) || !exists(PIPED);
    if (exists(COMMAND)) {
        arguments[1] = "-c";
        arguments[2] = "printf " READY "; . " COMMAND;
    } else if (says_ready) {
        environment[sizeof environment / sizeof *environment - 2] =
            "PROMPT_COMMAND=unset PROMPT_COMMAND; printf " READY;
    }
#endif
    set_up_terminal();
    if (!says_ready) print(READY);
    if (exists(PIPED)) read_through_pipe();
    pid_t shell = vfork();
    if (shell) return shell;
    if (!exists(PIPED)) take_terminal();
    execve("/bin/" SHELL, arguments, environment);
    print("init: cannot run /bin/" SHELL "\n");
    _exit(127);
}

#ifdef ROOT_IS_ON_DISK
/* Other processes get a second to save their work. */
static void leave_disk_clean(void) {
    kill(-1, SIGHUP);
    kill(-1, SIGTERM);
    for (int naps = 0; naps < 20; naps++) {
        pid_t ended;
        while ((ended = waitpid(-1, NULL, WNOHANG)) > 0) {}
        if (ended < 0) break;
        usleep(50000);
    }
    kill(-1, SIGKILL);
    while (wait(NULL) > 0) {}
    utimensat(AT_FDCWD, "/", NULL, 0); /* The next boot sets its clock by this. */
    sync();
    mount(NULL, "/", NULL, MS_REMOUNT | MS_RDONLY, NULL);
}
#endif

static void finish(int status) {
    /* The shell took the terminal with it when it left, so open it again. */
    tcdrain(open("/dev/console", O_RDWR));
#ifdef ROOT_IS_ON_DISK
    if (!exists(DROPPED)) leave_disk_clean();
#endif
    int memory = open("/dev/mem", O_RDWR | O_SYNC);
    volatile uint32_t *finisher = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memory, FINISHER_BASE);
    if (finisher != MAP_FAILED) {
        *finisher = status ? status << 16 | 0x3333 : 0x5555;
        for (;;) pause();
    }
    if (status) print("init: the command failed, but without /dev/mem its status is lost\n");
    tcdrain(STDOUT_FILENO);
    reboot(RB_POWER_OFF);
}

static void shut_down(int number) {
    (void)number;
    finish(0);
}

int main(void) {
    signal(SIGUSR1, shut_down); /* from halt */
    signal(SIGUSR2, shut_down); /* from poweroff */
#ifndef ROOT_IS_ON_DISK
    mount("proc", "/proc", "proc", 0, NULL);
    mount("dev", "/dev", "devtmpfs", 0, NULL);
#endif
    chdir("/root");

    int status = 0;
    for (pid_t shell = start_shell(); wait(&status) != shell;) {} /* orphans end here too */
    finish(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
