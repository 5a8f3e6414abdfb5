/* What every file may assume: the basic types, a few macros, the limits and the exit statuses. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VERSION "1.3.0"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* Defines symbol as the bytes of a file, followed by a NUL, and symbol_size as their count. */
#define EMBED_FILE(symbol, path)                                                            \
    __asm__(".pushsection .rodata\n.globl " #symbol ", " #symbol "_size\n" #symbol          \
            ": .incbin \"" path "\"\n"                                                      \
            "1: .byte 0\n.balign 4\n" #symbol "_size: .int 1b - " #symbol "\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden")));                       \
    extern const uint32_t symbol##_size __attribute__((visibility("hidden")))

/* A number that was not observed. Unobserved text is NULL. */
#define UNKNOWN INT64_MIN

enum {
    MAX_GPUS = 256,
    MAX_HOSTS = 100000,
    MAX_FLEET_GPUS = 1000000,
    MAX_HOST_NAME = 255,
    MAX_INPUT_LINE = 1 << 20,
};

enum status {
    STATUS_OK,
    STATUS_CHECK_FAILED,
    STATUS_USAGE,
    STATUS_NO_LIBCUDA,
    STATUS_NO_GPU,
    STATUS_DRIVER_FAILED,
    STATUS_HUNG,
    STATUS_UNAVAILABLE,
    STATUS_BUSY,
};

#endif
