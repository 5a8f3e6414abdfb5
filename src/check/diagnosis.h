/* Why CUDA does not work. The files of diagnose/ decide it from the driver's answer and the
 * evidence. */
#ifndef CHECK_DIAGNOSIS_H
#define CHECK_DIAGNOSIS_H

#include "model/verdict.h"

/* Whether CUDA or the system fails in one of these ways, which are of enum fails_on. */
bool driver_fails(const struct host *host, unsigned fails_on);

/* Returns why it does, with the evidence. */
struct result *diagnose(const struct host *host, struct card_states cards);

/* Returns why the GPU's test failed if the machine is at fault, and NULL if the GPU may be. */
struct result *diagnose_context(const struct subject *subject);

/* Returns a warning if programs that open libcuda.so get the toolkit's stub, or NULL. */
struct result *warn_of_stub(const struct host *host);

/* Adds --cards to the fix, if the PCI bus can answer for CUDA. The style is NULL for --can-run. */
void offer_cards(struct result *failure, const struct host *host, const char *arch_style);

#endif
