#include "source/live/sysroot.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static const char *root;

void sysroot_set(const char *folder)
{
    root = folder;
}

const char *sysroot_path(const char *path)
{
    return format("%s%s", root, path);
}

bool sysroot_has(const char *path)
{
    struct stat file;

    return lstat(sysroot_path(path), &file) == 0;
}

const char *sysroot_read(const char *path)
{
    static char text[64 * 1024];
    int fd = open(sysroot_path(path), O_RDONLY | O_NOCTTY);
    size_t length = 0;
    ssize_t size;

    if (fd < 0)
        return NULL;
    while ((size = read(fd, text + length, sizeof text - 1 - length)) > 0)
        length += (size_t)size;
    close(fd);
    for (size_t i = 0; i < length; i++)
        if (!text[i])
            text[i] = ' ';
    text[length] = '\0';

    const char *content = trimmed(text);
    return size == 0 && *content ? content : NULL;
}

const char *sysroot_link_name(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(sysroot_path(path), target, sizeof target);

    return length > 0 ? base_name(copy(target, (size_t)length)) : NULL;
}

struct texts sysroot_list(const char *path)
{
    DIR *folder = opendir(sysroot_path(path));
    struct texts names = {0};

    if (!folder)
        return names;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            add_text(&names, format("%s", entry->d_name));
    closedir(folder);
    sort_texts(names);
    return names;
}
