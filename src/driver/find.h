#ifndef DRIVER_FIND_H
#define DRIVER_FIND_H

/* Opens libcuda and tells which file that was; or tells why there is none, and ends the worker. */
void *libcuda_find(const char *named);

#endif
