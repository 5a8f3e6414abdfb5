/* The evidence in a snapshot, in words for the reader. */
#ifndef CHECK_DESCRIBE_H
#define CHECK_DESCRIBE_H

#include "model/host.h"

const char *open_error_name(int64_t error);

/* "2 NVIDIA GPUs: 0000:17:00.0 (nvidia), 0000:65:00.0 (no driver)". */
const char *describe_bus(const struct host *host);

/* Why the saved report that the host came from is incomplete, or NULL. */
const char *describe_report_gap(const struct host *host);

/* What the worker saw, and then everything else that bears on a failure. */
struct strvec describe_error(const struct worker_error *error);
struct strvec describe_evidence(const struct host *host, bool with_unknown_lines);

/* What helps to find a card in the machine, and what the log says of it. */
struct strvec describe_card(const struct host *host, const struct card *card);

/* Why the kernel log is unavailable, or NULL. */
const char *describe_closed_log(const struct host *host);

#endif
