#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "check/binaries/binaries.h"
#include "fatbin/reader.h"
#include "fuzz.h"

static void fuzz(const char *text, size_t size)
{
    struct binary binary = {0};
    struct reader reader = {.fd = memfd_create("file", 0),
                            .deadline = NEVER,
                            .wants_static_runtime = true,
                            .binary = &binary};

    require(write(reader.fd, text, size) == (ssize_t)size);
    read_binary(&reader, size);
    close(reader.fd);
    /* A read outside the file would be short, and must have been refused before it was made. */
    require(!reader.error || !strstr(reader.error, "shorter"));
    if (reader.error)
        return;

    struct fleet fleet = sample_fleet();
    struct verdicts verdicts = judge(&fleet);
    struct fit_options options = {.is_strict = size % 3};
    struct member member = {"file", "file", &binary, NULL};
    struct program program = {size % 5 ? NAMED : IN_FOLDER, .members = &member, .count = 1};
    struct binaries binaries = {.at = &program, .count = 1};
    struct fits *fits = find_kinds(&verdicts, &options);

    strvec_push(&binaries.paths, "file");
    check_binaries(fits, binaries, &options, false);
    render(size % 2 ? write_fits_text : write_fits_json,
           (struct output_context){.verdicts = &verdicts, .fits = fits});
}
