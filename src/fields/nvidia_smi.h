/* For those who come from nvidia-smi: its query names and flags. */
#ifndef FIELDS_NVIDIA_SMI_H
#define FIELDS_NVIDIA_SMI_H

/* The field that means exactly the same as the query name, or NULL. */
const char *nvidia_smi_synonym(const char *name);

/* What to use in place of another query name or a flag, or NULL. */
const char *nvidia_smi_advice(const char *name);

#endif
