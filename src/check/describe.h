/* The evidence in a snapshot, in words for the reader. */
#ifndef CHECK_DESCRIBE_H
#define CHECK_DESCRIBE_H

#include "model/host.h"

/* Returns a word for the errno of opening a file: "opens", "missing" or "EACCES". */
const char *open_error_name(int64_t error);

/* Returns a text like "2 NVIDIA GPUs: 0000:17:00.0 (nvidia), 0000:65:00.0 (no driver)". */
const char *describe_bus(const struct host *host);

/* Returns why the kernel log is unavailable, or NULL. */
const char *describe_closed_log(const struct host *host);

/* Returns why the saved report that the host came from is incomplete, or NULL. */
const char *describe_report_gap(const struct host *host);

/* Returns lines on what a worker saw when it failed. */
struct strvec describe_error(const struct worker_error *error);

/* Returns those lines for the host's probe, and all else that bears on a failure of CUDA. */
struct strvec describe_evidence(const struct host *host, bool with_unknown_lines);

/* Returns lines that help to find the card in the machine, and what the log says of it. */
struct strvec describe_card(const struct host *host, const struct card *card);

#endif
