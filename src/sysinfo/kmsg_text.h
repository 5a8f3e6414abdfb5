/* Searches a line of the kernel log. Each returns what follows its find, or NULL. */
#ifndef SYSINFO_KMSG_TEXT_H
#define SYSINFO_KMSG_TEXT_H

#include "base/pci.h"
#include "base/str.h"

/* A log may have 100,000 lines, and libc's functions are slow to start on such short texts. */
INLINED const char *after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++)
        if (*text++ != *prefix)
            return NULL;
    return text;
}

const char *after_first(const char *text, const char *part);
const char *after_last(const char *text, const char *part);

/* DOMAIN:BUS:SLOT[.FUNCTION], as the kernel writes it: at that place, or the first in the text. */
const char *read_address(const char *at, char address[static PCI_ADDRESS_SIZE]);
const char *find_address(const char *text, char address[static PCI_ADDRESS_SIZE]);

/* "DRIVER ADDRESS: ", with which the kernel starts a message about a device. */
const char *after_device(const char *line, const char *driver,
                         char address[static PCI_ADDRESS_SIZE]);

/* How far a program's name that starts here can reach: 15 bytes, some perhaps written as \xff. */
const char *end_of_longest_name(const char *name);

/* Returns the number after the first mark, or UNKNOWN. */
int64_t number_after(const char *text, const char *mark, int base);

#endif
