// A library that is preloaded into a program whose run is repeated, and so into all that the program starts.
// Before each change to a file it tells gpu/platform/file_journal, and waits until that has saved the file.

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// The first letter of a notice, as `JournaledRun` reads it.
enum Change { kContents = 'w', kName = 'n', kMove = 'm', kMade = 'c' };

/// The abstract socket; its name is empty if there is none.
static struct sockaddr_un journal = {.sun_family = AF_UNIX};

// The program may clear its environment.
__attribute__((constructor)) static void findJournal(void) {
    const char* name = getenv("BLOCKSCOPE_JOURNAL_SOCKET");
    strncpy(journal.sun_path + 1, name == NULL ? "" : name, sizeof journal.sun_path - 2);
}

/// Writes the absolute path and a 0, in at most 2 * PATH_MAX bytes, and returns their end.
static char* appendPath(char* end, int folder, const char* path) {
    if (path[0] != '/') {
        char link[32] = "/proc/self/cwd";
        if (folder != AT_FDCWD)
            snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
        const ssize_t length = readlink(link, end, PATH_MAX - 1);
        end += length < 0 ? 0 : length;
        *end++ = '/';
    }
    end = mempcpy(end, path, strnlen(path, PATH_MAX - 1));
    *end = '\0';
    return end + 1;
}

/// False, with `errno` set, if the change must not be made. Only a move has a second path.
static int announceTwo(enum Change change, int folder, const char* path, int toFolder, const char* to) {
    if (path == NULL || journal.sun_path[1] == '\0')
        return 1;
    const int programsErrno = errno;
    char notice[1 + 4 * PATH_MAX];
    notice[0] = (char)change;
    char* end = appendPath(notice + 1, folder, path);
    if (to != NULL)
        end = appendPath(end, toFolder, to);
    const socklen_t addressBytes = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(journal.sun_path + 1);
    const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    // A process that outlives the run cannot connect, and its changes are not undone.
    char isAllowed = 1;
    if (TEMP_FAILURE_RETRY(connect(link, (const struct sockaddr*)&journal, addressBytes)) == 0 &&
        (TEMP_FAILURE_RETRY(send(link, notice, end - notice, MSG_NOSIGNAL)) < 0 ||
         TEMP_FAILURE_RETRY(recv(link, &isAllowed, 1, 0)) != 1))
        isAllowed = 0;
    close(link);
    errno = isAllowed ? programsErrno : EIO;
    return isAllowed;
}

static int announce(enum Change change, int folder, const char* path) {
    return announceTwo(change, folder, path, 0, NULL);
}

static int announceOpen(int folder, const char* path, int flags) {
    return (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY || announce(kContents, folder, path);
}

static int announceStream(const char* path, const char* mode) {
    return (mode[0] == 'r' && strchr(mode, '+') == NULL) || announce(kContents, AT_FDCWD, path);
}

/// Defines `name`, which calls the C library's own if `mayGoOn` holds.
#define BEFORE(Result, name, parameters, arguments, mayGoOn, failure) \
    Result name parameters { \
        Result(*next) parameters = dlsym(RTLD_NEXT, #name); \
        return mayGoOn ? next arguments : failure; \
    }

/// The same for a function that makes up a new name in `pattern`.
#define AFTER(Result, name, parameters, arguments, failure) \
    Result name parameters { \
        Result(*next) parameters = dlsym(RTLD_NEXT, #name); \
        Result result = next arguments; \
        if (result != failure) \
            announce(kMade, AT_FDCWD, pattern); \
        return result; \
    }

/// The same for the forms of `open`, whose mode is there only if the flags need one.
#define BEFORE_OPEN(name, parameters, arguments, folder) \
    int name parameters { \
        int(*next) parameters = dlsym(RTLD_NEXT, #name); \
        va_list rest; \
        va_start(rest, flags); \
        const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest); \
        return announceOpen(folder, path, flags) ? next arguments : -1; \
    }

// clang-format off
#define FOR_OFFSETS(bits) \
    BEFORE_OPEN(open##bits, (const char* path, int flags, ...), (path, flags, mode), AT_FDCWD) \
    BEFORE_OPEN(openat##bits, (int at, const char* path, int flags, ...), (at, path, flags, mode), at) \
    BEFORE(int, __open##bits##_2, (const char* path, int flags), (path, flags), \
           announceOpen(AT_FDCWD, path, flags), -1) \
    BEFORE(int, __openat##bits##_2, (int at, const char* path, int flags), (at, path, flags), \
           announceOpen(at, path, flags), -1) \
    BEFORE(int, creat##bits, (const char* path, mode_t mode), (path, mode), \
           announce(kContents, AT_FDCWD, path), -1) \
    BEFORE(int, truncate##bits, (const char* path, off##bits##_t size), (path, size), \
           announce(kContents, AT_FDCWD, path), -1) \
    BEFORE(FILE*, fopen##bits, (const char* path, const char* mode), (path, mode), \
           announceStream(path, mode), NULL) \
    BEFORE(FILE*, freopen##bits, (const char* path, const char* mode, FILE* file), (path, mode, file), \
           announceStream(path, mode), NULL) \
    AFTER(int, mkstemp##bits, (char* pattern), (pattern), -1) \
    AFTER(int, mkostemp##bits, (char* pattern, int flags), (pattern, flags), -1) \
    AFTER(int, mkstemps##bits, (char* pattern, int suffix), (pattern, suffix), -1) \
    AFTER(int, mkostemps##bits, (char* pattern, int suffix, int flags), (pattern, suffix, flags), -1)

FOR_OFFSETS()
FOR_OFFSETS(64)
AFTER(char*, mkdtemp, (char* pattern), (pattern), NULL)
BEFORE(int, remove, (const char* path), (path), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, unlink, (const char* path), (path), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, rmdir, (const char* path), (path), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, unlinkat, (int at, const char* path, int flags), (at, path, flags), announce(kName, at, path), -1)
BEFORE(int, mkdir, (const char* path, mode_t mode), (path, mode), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, mkdirat, (int at, const char* path, mode_t mode), (at, path, mode), announce(kName, at, path), -1)
BEFORE(int, mkfifo, (const char* path, mode_t mode), (path, mode), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, chmod, (const char* path, mode_t mode), (path, mode), announce(kContents, AT_FDCWD, path), -1)
BEFORE(int, fchmodat, (int at, const char* path, mode_t mode, int flags), (at, path, mode, flags),
       announce(kContents, at, path), -1)
BEFORE(int, symlink, (const char* text, const char* path), (text, path), announce(kName, AT_FDCWD, path), -1)
BEFORE(int, symlinkat, (const char* text, int at, const char* path), (text, at, path),
       announce(kName, at, path), -1)
BEFORE(int, link, (const char* path, const char* to), (path, to),
       announceTwo(kMove, AT_FDCWD, path, AT_FDCWD, to), -1)
BEFORE(int, linkat, (int at, const char* path, int toAt, const char* to, int flags),
       (at, path, toAt, to, flags), announceTwo(kMove, at, path, toAt, to), -1)
BEFORE(int, rename, (const char* path, const char* to), (path, to),
       announceTwo(kMove, AT_FDCWD, path, AT_FDCWD, to), -1)
BEFORE(int, renameat, (int at, const char* path, int toAt, const char* to), (at, path, toAt, to),
       announceTwo(kMove, at, path, toAt, to), -1)
BEFORE(int, renameat2, (int at, const char* path, int toAt, const char* to, unsigned flags),
       (at, path, toAt, to, flags), announceTwo(kMove, at, path, toAt, to), -1)
// clang-format on
