/* Python's environments, and PyTorch's build for CPUs. */
#ifndef FATBIN_PYTHON_H
#define FATBIN_PYTHON_H

#include "fatbin/files.h"

/* python, python3 and python3.13t, but not python3-config. */
bool has_pythons_name(const char *path);

/* The folders that an interpreter stands for, in its order of search; none for another file. */
struct strvec python_environment(const char *path);

/* conda's first environment keeps the others, and its downloads, in folders of its own. */
bool holds_other_environments(const char *folder);

/* Whether pip or conda installs into it. */
bool is_environment(const char *folder);
bool is_site_packages(const char *folder);

/* The path of its libtorch_cpu.so if the package is a PyTorch without CUDA, or else NULL. */
const char *find_cpu_build(struct search *search, struct package package);

#endif
